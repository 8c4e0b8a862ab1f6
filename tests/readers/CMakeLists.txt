# These tests read cores and stopped processes, so they wait on conditions and need no quiet machine.
loopscope_test(reader_tests LIBRARIES loopscope_probes loopscope_test_fixture PROPERTIES LABELS readers)
add_dependencies(reader_tests loopscope)
relist_when_cases_change(reader_tests)
