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
# Off by default because clangd and a plain clang-tidy cannot read what GCC precompiles.
option(LOOPSCOPE_PCH "Precompile the headers of the test frameworks" OFF)

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(LOOPSCOPE_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(loopcore)
add_subdirectory(trace)
add_subdirectory(exporters)
add_subdirectory(probes)
add_subdirectory(cli)

if(LOOPSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
