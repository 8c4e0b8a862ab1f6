find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(loopscope_cli STATIC ${sources})
target_link_libraries(loopscope_cli PUBLIC loopscope_exporters loopscope_probes PRIVATE CLI11::CLI11 loopcore)
use_packages(loopscope_cli PRIVATE ncursesw)
# The demo's culprits are named by their place in the project, wherever it was built.
# ccache can make the path relative to the build folder.
target_compile_options(loopscope_cli PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -fmacro-prefix-map=../=)
execute_process(COMMAND infocmp -0 -q -Q2 screen OUTPUT_VARIABLE terminfo OUTPUT_STRIP_TRAILING_WHITESPACE)
# ncurses defines many short macros.
set_source_files_properties(output/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS SCREEN_TERMINFO="${terminfo}")
set_source_files_properties(command_line/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS LOOPSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(loopscope main.cpp)
target_link_libraries(loopscope PRIVATE loopscope_cli)
set_target_properties(loopscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
compile_folders_as_units(loopscope_cli)
