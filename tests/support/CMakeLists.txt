add_library(loopscope_test_support STATIC process.cpp scratch_folder.cpp)
target_include_directories(loopscope_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(loopscope_test_support PRIVATE -O0)

# For the tests that run loopscope, or the programs in tests/targets.
add_library(loopscope_test_fixture STATIC case_file.cpp case_run.cpp fixture.cpp)
target_link_libraries(loopscope_test_fixture PUBLIC loopscope_test_support nlohmann_json::nlohmann_json GTest::gmock)
target_compile_options(loopscope_test_fixture PRIVATE -O0)
target_compile_definitions(loopscope_test_fixture PUBLIC
  LOOPSCOPE_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests"
  LOOPSCOPE_BINARY="${PROJECT_BINARY_DIR}/loopscope"
  LOOPSCOPE_RUNTIMES_DIR="${PROJECT_BINARY_DIR}/runtimes"
  LOOPSCOPE_TARGETS_DIR="${PROJECT_BINARY_DIR}/tests/targets")
add_dependencies(loopscope_test_fixture test_targets)
compile_folders_as_units(loopscope_test_fixture)
