// Reads one frame of a V8 stack. A function object is soon moved by the collector, so what identifies its
// code is read at once, along with it.
#pragma once

#include "probes/process/shared.h"

/// Offsets apply to tagged pointers.
struct function_route {
  __u32 map_type;
  __u32 function_shared;  ///< zero when V8 cannot be read
  __u32 shared_script;
  __u32 shared_literal_id;
  __u32 script_id;
  __u32 unused;
};

/// The words around a frame pointer. The first five mean this only in a JavaScript frame.
struct frame_words {
  __u64 bytecode_offset;  ///< in an interpreted frame
  __u64 bytecode;         ///< in an interpreted or a baseline frame
  __u64 argument_count;
  __u64 function;
  __u64 context;  ///< in other frames of V8's, a number for their type
  __u64 caller_frame;
  __u64 return_address;
};

/// The two ids stay with a function for life, wherever its objects move.
struct function_identity {
  __u64 shared;
  __u32 script_id;
  __u32 literal_id;
};

/// A linked_frame, as V8 fills it in.
struct __attribute__((may_alias)) v8_frame {
  __u64 frame_pointer;
  __u64 program_counter;  ///< zero when unknown
  struct frame_words words;
  struct function_identity identity;
  __u32 function_type;  ///< zero when the frame holds no object there
  __u32 unused;
};

SHARED void read_identity(target_memory memory, const struct function_route* route, __u64 shared,
                          struct function_identity* identity) {
  identity->shared = shared;
  identity->literal_id = target_u32(memory, shared + route->shared_literal_id);
  identity->script_id =
      target_word(memory, target_word(memory, shared + route->shared_script) + route->script_id) >> 32;
}

/// `frame` arrives with its frame pointer set.
SHARED_ONCE int read_v8_frame(target_memory memory, const struct function_route* route,
                              struct v8_frame* frame) {
  if (!route || !frame) return 0;
  frame->function_type = 0;
  const __u64 lowest = frame->frame_pointer - __builtin_offsetof(struct frame_words, caller_frame);
  if (!target_read(memory, lowest, &frame->words, sizeof frame->words)) return 0;
  const __u64 function = frame->words.function;
  if ((function & frame->words.context & 1) == 0) return 1;
  frame->function_type = (__u16)target_u32(memory, target_word(memory, function - 1) + route->map_type);
  read_identity(memory, route, target_word(memory, function + route->function_shared), &frame->identity);
  return 1;
}
