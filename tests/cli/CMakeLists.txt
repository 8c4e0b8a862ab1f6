# These tests time real processes, so nothing else may run beside them.
loopscope_test(cli_tests LIBRARIES loopscope_test_fixture loopscope_trace PROPERTIES RUN_SERIAL TRUE LABELS end-to-end)
add_dependencies(cli_tests loopscope)
