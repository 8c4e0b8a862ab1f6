loopscope_test(exporters_tests LIBRARIES loopscope_cli loopscope_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(exporters_tests PRIVATE LOOPSCOPE_BINARY="$<TARGET_FILE:loopscope>")
add_dependencies(exporters_tests loopscope)
