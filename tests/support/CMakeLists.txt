add_library(loopscope_test_support STATIC process.cpp scratch_folder.cpp)
target_include_directories(loopscope_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(loopscope_test_support PRIVATE -O0)
