find_path(protozero_headers protozero/pbf_builder.hpp REQUIRED)

# Each module comes after those that it imports.
set(modules dom words clock glossary view address theme lanes brush rows tooltip pointer touch timeline calls flame prose
  findings samples profile tables main)
list(TRANSFORM modules REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/html/page/\\0.mjs")
add_custom_command(OUTPUT page_sources.cpp
  COMMAND ${CMAKE_COMMAND} "-DMODULES=${modules}" -DOUTPUT=page_sources.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake
  DEPENDS html/embed.cmake html/page/page.html html/page/style.css ${modules}
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loopscope_exporters STATIC ${sources} page_sources.cpp)
target_include_directories(loopscope_exporters SYSTEM PRIVATE ${protozero_headers})
target_link_libraries(loopscope_exporters PUBLIC loopscope_trace PRIVATE nlohmann_json::nlohmann_json)

use_packages(loopscope_exporters PRIVATE prometheus-cpp-pull zlib)
find_path(civetweb_headers CivetServer.h REQUIRED)
target_link_libraries(loopscope_exporters PRIVATE civetweb-cpp civetweb)
compile_folders_as_units(loopscope_exporters)
