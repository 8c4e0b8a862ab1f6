# These tests read their own process, so it has a real libuv, with its private symbols.
find_library(uv_static NAMES libuv_a.a libuv.a REQUIRED)
loopscope_test(probes_tests LIBRARIES loopscope_probes loopscope_test_support ${uv_static} ${CMAKE_DL_LIBS})
