# The static library keeps the private symbols that the shared one is stripped of.
find_library(uv_static NAMES libuv_a.a REQUIRED)

file(GLOB programs CONFIGURE_DEPENDS *.c cases/*.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(target_${name} ${source})
  set_target_properties(target_${name} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(target_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(target_${name} PRIVATE ${uv_static} Threads::Threads ${CMAKE_DL_LIBS})
  list(APPEND targets target_${name})
endforeach()

# Stacks must not need frame pointers, nor mind them.
target_compile_options(target_native_long_callback PRIVATE -g -fomit-frame-pointer)
target_compile_options(target_native_blocking_read PRIVATE -g -fno-omit-frame-pointer)

add_library(slow_resolver MODULE preload/slow_resolver.c)
target_link_libraries(slow_resolver PRIVATE ${CMAKE_DL_LIBS})

add_custom_target(test_targets)
add_dependencies(test_targets ${targets} slow_resolver)
