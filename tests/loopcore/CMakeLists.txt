file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
get_target_property(library_sources loopcore SOURCES)
get_target_property(library_definitions loopcore COMPILE_DEFINITIONS)
set(test_properties TIMEOUT 120 ENVIRONMENT UV_THREADPOOL_SIZE=4)

# Never built here. It gives clang-tidy a command for the file.
add_library(loopcore_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(loopcore_consumer PRIVATE loopcore::loopcore)

function(loopcore_tests name)
  add_executable(${name} ${tests} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE loopscope_test_support GTest::gtest_main)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

function(loopcore_sanitized_tests name sanitizers)
  loopcore_tests(${name} ${library_sources})
  target_compile_definitions(${name} PRIVATE ${library_definitions} _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PRIVATE -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  # GCC 12's sanitizers cannot cope with the address randomisation of recent kernels.
  add_test(NAME ${name} COMMAND setarch -R $<TARGET_FILE:${name}> --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ${test_properties})
endfunction()

loopcore_tests(loopcore_tests)
target_link_libraries(loopcore_tests PRIVATE loopcore::loopcore)
gtest_discover_tests(loopcore_tests TEST_PREFIX loopcore. DISCOVERY_MODE PRE_TEST PROPERTIES ${test_properties})

loopcore_sanitized_tests(loopcore_address_tests address,undefined)
loopcore_sanitized_tests(loopcore_thread_tests thread)

add_executable(loopcore_steady_iteration allocation/steady_iteration.cpp)
target_compile_options(loopcore_steady_iteration PRIVATE -O0)
target_link_libraries(loopcore_steady_iteration PRIVATE loopcore::loopcore)
add_test(NAME loopcore.SteadyIterationAllocatesNothing COMMAND loopcore_steady_iteration)

add_test(NAME loopcore.InstallsForFindPackage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test ${CMAKE_COMMAND})
set_tests_properties(loopcore.SteadyIterationAllocatesNothing loopcore.InstallsForFindPackage
  PROPERTIES TIMEOUT 300)

# The end-to-end tests trace it.
add_executable(loopcore_recorded recorded/main.cpp)
target_compile_options(loopcore_recorded PRIVATE -O0)
target_link_libraries(loopcore_recorded PRIVATE loopcore::loopcore loopscope_trace)
set_target_properties(loopcore_recorded PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/targets)
add_dependencies(test_targets loopcore_recorded)
