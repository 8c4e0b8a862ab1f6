find_path(protozero_headers protozero/pbf_builder.hpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loopscope_exporters STATIC ${sources})
target_include_directories(loopscope_exporters SYSTEM PRIVATE ${protozero_headers})
target_link_libraries(loopscope_exporters PUBLIC loopscope_trace PRIVATE nlohmann_json::nlohmann_json)
