find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)

file(GLOB sources CONFIGURE_DEPENDS *.cpp demo/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(loopscope_cli STATIC ${sources})
target_link_libraries(loopscope_cli PUBLIC loopscope_exporters loopscope_probes PRIVATE CLI11::CLI11 PkgConfig::ncurses ZLIB::ZLIB loopcore)
# The demo's culprits are named by their place in the project, wherever it was built.
file(GLOB scenarios demo/*.cpp)
# ccache can make the path relative to the build folder.
set_source_files_properties(${scenarios} PROPERTIES
  COMPILE_OPTIONS "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=;-fmacro-prefix-map=../=")
# CLI11 runs once, on a few words: optimising it only slows the build.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS LOOPSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(loopscope main.cpp)
target_link_libraries(loopscope PRIVATE loopscope_cli)
set_target_properties(loopscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
