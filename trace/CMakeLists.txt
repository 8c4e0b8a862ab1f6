pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loopscope_trace STATIC ${sources})
target_include_directories(loopscope_trace PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(loopscope_trace PUBLIC fmt::fmt PRIVATE PkgConfig::zstd)
compile_folders_as_units(loopscope_trace)
