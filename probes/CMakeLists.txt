find_program(BPF_CLANG clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)

# The kernel's headers for this CPU lie where the C compiler finds them.
find_path(cpu_headers asm/unistd.h PATHS ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH REQUIRED)

# The skeleton embeds the eBPF object. Linking it first drops the debug sections, and keeps the BTF.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/loopscope.skel.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${BPF_CLANG} -target bpf -D__${CMAKE_SYSTEM_PROCESSOR}__ -O2 -g -Wall -Wextra $<$<BOOL:${LOOPSCOPE_WERROR}>:-Werror>
          -I${PROJECT_SOURCE_DIR} -idirafter ${cpu_headers}
          -MD -MF unlinked.d -MT ${generated}/loopscope.skel.h
          -c ${CMAKE_CURRENT_SOURCE_DIR}/backends/bpf/loopscope.bpf.c -o unlinked.o
  COMMAND ${BPFTOOL} gen object loopscope_bpf.o unlinked.o
  COMMAND ${BPFTOOL} gen skeleton loopscope_bpf.o > ${generated}/loopscope.skel.h
  DEPENDS backends/bpf/loopscope.bpf.c
  DEPFILE unlinked.d
  COMMAND_EXPAND_LISTS VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# Of the CPUs' folders, only this one's.
list(FILTER sources EXCLUDE REGEX "/probes/arch/[^/]+/")
file(GLOB cpu_sources CONFIGURE_DEPENDS arch/${CMAKE_SYSTEM_PROCESSOR}/*.cpp)
list(APPEND sources ${cpu_sources})
add_library(loopscope_probes STATIC ${sources} ${generated}/loopscope.skel.h)
target_include_directories(loopscope_probes SYSTEM PRIVATE ${generated})
target_link_libraries(loopscope_probes PUBLIC loopscope_trace PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
use_packages(loopscope_probes PRIVATE libbpf>=1.1 libdw libelf)
include(arch/${CMAKE_SYSTEM_PROCESSOR}/decoder.cmake)
compile_folders_as_units(loopscope_probes)
