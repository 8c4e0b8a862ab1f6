find_package(GTest REQUIRED)
include(GoogleTest)

# One test program from every .cpp file in the calling folder.
function(loopscope_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;PROPERTIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  # Optimising test bodies only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE LOOPSCOPE_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  if(LOOPSCOPE_PCH)
    target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <gtest/gtest.h> <nlohmann/json.hpp>)
    # Lets ccache store the result.
    target_compile_options(${name} PRIVATE -fpch-preprocess)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 ${arg_PROPERTIES})
endfunction()

add_subdirectory(support)
add_subdirectory(targets)
add_subdirectory(trace)
add_subdirectory(exporters)
add_subdirectory(probes)
add_subdirectory(cli)
add_subdirectory(bench)
add_subdirectory(fuzz)
