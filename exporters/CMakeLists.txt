file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loopscope_exporters STATIC ${sources})
target_link_libraries(loopscope_exporters PUBLIC loopscope_trace PRIVATE nlohmann_json::nlohmann_json)
