loopscope_test(differential_test LIBRARIES loopcore loopscope_test_support)
# It has no use for the heavy headers that other tests precompile.
set_target_properties(differential_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
