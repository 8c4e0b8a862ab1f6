loopscope_test(differential_test LIBRARIES loopcore loopscope_test_support)
# It has no use for the heavy headers that other tests precompile, and is quickest to build in one piece.
set_target_properties(differential_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON UNITY_BUILD ON)
