# These tests time real processes, so nothing else may run beside them.
loopscope_test(cli_tests
  LIBRARIES loopscope_test_support loopscope_trace nlohmann_json::nlohmann_json
  PROPERTIES RUN_SERIAL TRUE LABELS end-to-end)
target_compile_definitions(cli_tests PRIVATE
  LOOPSCOPE_BINARY="${PROJECT_BINARY_DIR}/loopscope"
  LOOPSCOPE_TARGETS_DIR="${PROJECT_BINARY_DIR}/tests/targets")
add_dependencies(cli_tests test_targets)
if(TARGET loopscope)
  add_dependencies(cli_tests loopscope)
endif()

# CTest lists the cases again only when the program is newer than its list.
file(GLOB cases CONFIGURE_DEPENDS ../targets/cases/*)
set_target_properties(cli_tests PROPERTIES LINK_DEPENDS "${cases}")
