# scripts/test has scripts/package write to it.
set(dist ${PROJECT_BINARY_DIR}/tests/dist)

foreach(name IN ITEMS install deb unit man_page process_ids bash zsh fish)
  add_test(NAME packaging.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/checks ${name} ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND} ${dist})
  # Every install writes its manifest into the build folder.
  set_tests_properties(packaging.${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 RESOURCE_LOCK install_manifest)
endforeach()

foreach(name IN ITEMS files alone npm chart daemon_set debug_container)
  add_test(NAME dist.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dist_checks ${name} ${dist})
  set_tests_properties(dist.${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77)
endforeach()
# On a busy CPU, a planted stall is rightly taken for starvation.
set_tests_properties(dist.alone dist.npm dist.daemon_set dist.debug_container PROPERTIES RUN_SERIAL ON)
