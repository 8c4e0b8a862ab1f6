# Usage: cmake -DMODULES=FILES -DOUTPUT=FILE -P embed.cmake. Defines what page_sources.hpp declares.
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/page.html markup)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/style.css style)

# A page of one file can import nothing, so the modules become one, in which their top-level names must differ.
set(script "")
foreach(module IN LISTS MODULES)
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^\n]*" "" text "\n${text}")
  string(APPEND script "${text}")
endforeach()

file(WRITE ${OUTPUT} "#include \"exporters/html/page_sources.hpp\"
namespace loopscope::exporters::html {
const std::string_view page_markup = R\"embedded(${markup})embedded\";
const std::string_view page_style = R\"embedded(${style})embedded\";
const std::string_view page_script = R\"embedded(${script})embedded\";
}
")
