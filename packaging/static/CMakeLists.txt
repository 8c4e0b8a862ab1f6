# The static file. A library that is added to it goes into `notices` too. It links the same objects as the ordinary program. Debian has no archive of these four
# libraries, so they are built from its source packages, which scripts/package unpacks into LOOPSCOPE_SOURCES.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
set(CMAKE_CXX_EXTENSIONS ON)
# A static program that has a run path aborts as it starts.
set(CMAKE_SKIP_BUILD_RPATH ON)

add_executable(loopscope_static EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/cli/main.cpp name_lookups.cpp)
set_target_properties(loopscope_static PROPERTIES EXPORT_COMPILE_COMMANDS ON)
target_link_libraries(loopscope_static PRIVATE loopscope_cli)
target_link_directories(loopscope_static BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(loopscope_static PRIVATE -static-pie LINKER:--gc-sections,-z,relro,-z,now)
# What the archives need in their turn.
set(CMAKE_CXX_STANDARD_LIBRARIES "-lprometheus-cpp-core -lelf -llzma -lbz2 -lzstd -lz")

function(add_archive name)
  add_library(static_${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(static_${name} PROPERTIES OUTPUT_NAME ${name} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(static_${name} PRIVATE -w -ffunction-sections -fdata-sections)
  target_compile_definitions(static_${name} PRIVATE NDEBUG)
  add_dependencies(loopscope_static static_${name})
  set_property(TARGET loopscope_static APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:static_${name}>)
endfunction()

add_archive(fmt ${LOOPSCOPE_SOURCES}/fmtlib/src/format.cc)

set(from ${LOOPSCOPE_SOURCES}/civetweb/src)
add_archive(civetweb ${from}/civetweb.c)
add_archive(civetweb-cpp ${from}/CivetServer.cpp)
# The server only calls handlers, so it is built without the means to serve files or run programs.
target_compile_definitions(static_civetweb PRIVATE USE_IPV6 NO_SSL NO_CGI NO_FILES NO_CACHING)

set(from ${LOOPSCOPE_SOURCES}/prometheus-cpp)
foreach(part IN ITEMS core pull)
  file(GLOB_RECURSE sources ${from}/${part}/src/*.cc)
  add_archive(prometheus-cpp-${part} ${sources})
  target_include_directories(static_prometheus-cpp-${part} PRIVATE ${from}/${part}/src)
endforeach()
target_compile_definitions(static_prometheus-cpp-pull PRIVATE HAVE_ZLIB)

# The archives of elfutils 0.192, as in Debian 13, leave out this file of theirs.
set(from ${LOOPSCOPE_SOURCES}/elfutils/lib)
if(EXISTS ${from}/eu-search.c)
  add_archive(eu-search ${from}/eu-search.c)
  target_include_directories(static_eu-search PRIVATE ${from})
  target_compile_definitions(static_eu-search PRIVATE _GNU_SOURCE)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -leu-search")
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(from ${LOOPSCOPE_SOURCES}/zydis/src)
  add_archive(Zydis ${from}/Decoder.c ${from}/DecoderData.c ${from}/SharedData.c ${from}/Register.c)
  target_include_directories(static_Zydis PRIVATE ${from} ${from}/../include)
endif()
