# The static library keeps the private symbols that the shared one is stripped of.
find_library(uv_static NAMES libuv_a.a libuv.a REQUIRED)
find_library(uv_shared NAMES uv REQUIRED)

function(add_program name libuv)
  add_executable(target_${name} ${ARGN})
  set_target_properties(target_${name} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(target_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(target_${name} PRIVATE ${libuv} Threads::Threads ${CMAKE_DL_LIBS})
  set(targets ${targets} target_${name} PARENT_SCOPE)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS *.c cases/*.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_program(${name} ${uv_static} ${source})
endforeach()
add_program(plant_in_phase_shared ${uv_shared} plant_in_phase.c)
add_program(pool_native_backlog_shared ${uv_shared} cases/pool_native_backlog.c)
add_program(own_epoll ${uv_static} cases/native_long_callback.c other_loops/own_epoll.c)

# Stacks must not need frame pointers, nor mind them.
target_compile_options(target_native_long_callback PRIVATE -g -fomit-frame-pointer)
target_compile_options(target_native_blocking_read PRIVATE -g -fno-omit-frame-pointer)

add_library(slow_resolver MODULE preload/slow_resolver.c)
target_link_libraries(slow_resolver PRIVATE ${CMAKE_DL_LIBS})

add_library(python_extension MODULE python/extension.c)
add_library(image_library SHARED addon/image_library.c)
add_library(slow_addon MODULE addon/addon.c)
add_library(phase_addon MODULE addon/phase_addon.c)
target_link_libraries(slow_addon PRIVATE image_library)

find_program(MUSL_GCC musl-gcc REQUIRED)
add_custom_command(
  OUTPUT musl_busy_threads
  COMMAND ${MUSL_GCC} -O2 -Wall -Wextra -Werror ${CMAKE_CURRENT_SOURCE_DIR}/musl/busy_threads.c -o musl_busy_threads
  DEPENDS musl/busy_threads.c
  VERBATIM)

add_custom_target(test_targets DEPENDS musl_busy_threads)
add_dependencies(test_targets ${targets} slow_resolver slow_addon phase_addon python_extension)
