# scripts/test installs the packages that project/package-lock.json pins.
loopscope_test(package_tests LIBRARIES loopscope_probes loopscope_test_fixture PROPERTIES RUN_SERIAL TRUE LABELS end-to-end)
target_compile_definitions(package_tests PRIVATE LOOPSCOPE_PACKAGES_DIR="${PROJECT_BINARY_DIR}/packages")
add_dependencies(package_tests loopscope)
