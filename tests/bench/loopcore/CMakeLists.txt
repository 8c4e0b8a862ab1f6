pkg_check_modules(BENCH_LIBUV REQUIRED IMPORTED_TARGET libuv)
add_executable(loopcore_bench main.cpp on_libuv.cpp on_loopcore.cpp)
target_link_libraries(loopcore_bench PRIVATE loopcore::loopcore PkgConfig::BENCH_LIBUV)
