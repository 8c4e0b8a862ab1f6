cmake_minimum_required(VERSION 3.25)
project(loopscope VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(LOOPSCOPE_TESTS "Build the tests and benchmarks" OFF)
option(LOOPSCOPE_WERROR "Treat warnings as errors" OFF)
# Turn it off for clangd, which needs a command for each file.
option(LOOPSCOPE_UNITY "Compile each folder as one unit, which is about three times quicker" ON)
set(LOOPSCOPE_SOURCES "" CACHE PATH "Where Debian's source packages are unpacked, for the static file")

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# GCC takes a source file in a unit for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(LOOPSCOPE_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

# Links libraries by their plain names, so that the same objects also serve the static file.
function(use_packages target scope)
  string(MAKE_C_IDENTIFIER "${ARGV2}" found)
  pkg_check_modules(${found} REQUIRED ${ARGN})
  target_include_directories(${target} SYSTEM ${scope} ${${found}_INCLUDE_DIRS})
  target_link_directories(${target} PUBLIC ${${found}_LIBRARY_DIRS})
  target_link_libraries(${target} ${scope} ${${found}_LIBRARIES})
endfunction()

# Private names must then differ within a folder.
function(compile_folders_as_units target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LOOPSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

add_subdirectory(loopcore)
add_subdirectory(trace)
add_subdirectory(exporters)
add_subdirectory(probes)
add_subdirectory(cli)
add_subdirectory(packaging)
if(LOOPSCOPE_SOURCES)
  add_subdirectory(packaging/static)
endif()

if(LOOPSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
