// What is read from CPython at the instant of a snapshot. languages.h says what each hook is for.
#pragma once

#include "probes/runtimes/records.h"
#include "probes/runtimes/snapshot.h"

/// Offsets in _PyInterpreterFrame, and in what it points to.
struct python_frame_layout {
  __u16 code;
  __u16 previous;
  __u16 instruction;
  __u16 owner;
  __u16 is_entry;  ///< only 3.11 has it
  __u16 code_name;
  __u16 code_lines;
  /// Up to 3.12 a thread state leads to its frames through a _PyCFrame, which lies on the native stack.
  __u16 has_c_frames;
  __u16 c_frame_current;
};

enum python_constants {
  PYTHON_C_FRAME_PREVIOUS = 16,  ///< in 3.11
  /// From 3.12, each entry into the interpreter puts a frame with such an owner, and no code of the
  /// program's, on the native stack.
  PYTHON_FIRST_NATIVE_OWNER = 3,
  /// 3.14 keeps flags in the low bits of a reference that a frame holds.
  PYTHON_REFERENCE_TAGS = 3,
};

/// The start of _gil_runtime_state.
struct python_gil {
  __u64 interval_us;
  __u64 last_holder;  ///< a thread state
  __u32 is_locked;
};

/// The `language_data` of a loop_addresses.
struct __attribute__((may_alias)) python_addresses {
  __u64 thread_state;
  __u64 newest_frame;  ///< where the thread state keeps it
  __u64 gil;
  __u64 is_collecting;
  struct python_frame_layout frame;
};

/// A linked_frame.
struct __attribute__((may_alias)) python_frame {
  __u64 address;
  __u64 c_frame;  ///< only while it is being read
  __u64 code;     ///< zero for a frame that only marks an entry
  __u64 instruction;
  /// Set for the oldest frame of each entry into the interpreter: a place in that entry's native frame.
  __u64 native_place;
  /// These tell the code from any that has the same address later.
  __u64 code_name;
  __u64 code_lines;
  __u64 unused[5];
};

SHARED const struct python_addresses* python_addresses_in(const struct loop_addresses* addresses) {
  return (const struct python_addresses*)addresses->language_data;
}

SHARED __u8 python_byte(target_memory memory, __u64 address) {
  __u8 value = 0;
  target_read(memory, address, &value, sizeof value);
  return value;
}

/// It keeps no count that a probe could read.
SHARED bool python_is_running(target_memory memory, const struct loop_addresses* addresses) {
  (void)memory;
  (void)addresses;
  return false;
}

/// A thread lets go of the GIL before any read or write that may wait.
SHARED bool python_is_clear_of_io(target_memory memory, const struct loop_addresses* addresses) {
  const struct python_addresses* python = python_addresses_in(addresses);
  struct python_gil gil;
  return target_read(memory, python->gil, &gil, sizeof gil) && gil.is_locked == 1 &&
         gil.last_holder == python->thread_state;
}

SHARED bool python_begin_snapshot(target_memory memory, const struct loop_addresses* addresses,
                                  struct snapshot_head* head) {
  const struct python_addresses* python = python_addresses_in(addresses);
  // The flag is the whole interpreter's.
  if (target_u32(memory, python->is_collecting) != 0 && python_is_clear_of_io(memory, addresses))
    head->state = STATE_COLLECTING;
  if (head->stack_start == 0) head->stack_size = 0;
  __u64 frame = target_word(memory, python->newest_frame);
  if (python->frame.has_c_frames) {
    head->innermost.program_counter = frame;
    frame = target_word(memory, frame + python->frame.c_frame_current);
  }
  head->innermost.frame_pointer = frame;
  if (frame != 0) measure_frames(memory, head, python->frame.previous);
  return true;
}

/// A cursor's program counter holds the _PyCFrame.
SHARED bool read_python_frame(target_memory memory, const struct python_frame_layout* layout,
                              struct python_frame* frame, struct frame_cursor* caller) {
  const __u64 at = frame->address;
  if (!target_read(memory, at + layout->previous, &caller->frame_pointer, sizeof(__u64))) return false;
  caller->program_counter = frame->c_frame;
  frame->code = frame->native_place = 0;
  if (layout->is_entry == 0 && python_byte(memory, at + layout->owner) >= PYTHON_FIRST_NATIVE_OWNER) {
    frame->native_place = at;
  } else {
    frame->code = target_word(memory, at + layout->code) & ~(__u64)PYTHON_REFERENCE_TAGS;
    frame->instruction = target_word(memory, at + layout->instruction);
    frame->code_name = target_word(memory, frame->code + layout->code_name);
    frame->code_lines = target_word(memory, frame->code + layout->code_lines);
  }
  if (layout->is_entry != 0 && python_byte(memory, at + layout->is_entry) != 0) {
    frame->native_place = frame->c_frame;
    caller->program_counter = target_word(memory, frame->c_frame + PYTHON_C_FRAME_PREVIOUS);
  }
  frame->c_frame = 0;
  return true;
}

SHARED bool python_read_frame(target_memory memory, const struct loop_addresses* addresses,
                              struct linked_frame* linked, struct frame_cursor* caller) {
  return read_python_frame(memory, &python_addresses_in(addresses)->frame, (struct python_frame*)linked,
                           caller);
}

/// CPython moves no object, and a task outlives the stall that it causes. So it is read from outside.
SHARED bool python_read_task(target_memory memory, const struct loop_addresses* addresses,
                             const struct snapshot_head* head, void* scratch) {
  (void)head;
  (void)scratch;
  return python_is_running(memory, addresses);
}

SHARED void python_read_job(target_memory memory, struct job_facts* facts) {
  (void)memory;
  (void)facts;
}
