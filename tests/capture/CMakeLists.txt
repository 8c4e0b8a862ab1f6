pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(ZLIB REQUIRED)

loopscope_test(capture_tests LIBRARIES loopscope_tape loopscope_test_fixture zstd ZLIB::ZLIB PROPERTIES LABELS replay)
target_compile_definitions(capture_tests PRIVATE
  LOOPSCOPE_TAPE_RECORDER="$<TARGET_FILE:record_tape>"
  LOOPSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(capture_tests record_tape loopscope)
relist_when_cases_change(capture_tests)
