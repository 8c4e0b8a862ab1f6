foreach(name IN ITEMS install deb unit man_page process_ids bash zsh fish)
  add_test(NAME packaging.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/checks ${name} ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND})
  # Every install writes its manifest into the build folder.
  set_tests_properties(packaging.${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 RESOURCE_LOCK install_manifest)
endforeach()
