add_library(loopscope_tape STATIC tape.cpp taped_backend.cpp taped_host.cpp taped_runtime.cpp)
target_link_libraries(loopscope_tape PUBLIC loopscope_probes loopscope_exporters nlohmann_json::nlohmann_json)
# A slow recorder would leave its own delays on the tape.
target_compile_options(loopscope_tape PRIVATE -O1)
compile_folders_as_units(loopscope_tape)

add_executable(record_tape record_tape.cpp)
target_link_libraries(record_tape PRIVATE loopscope_tape loopscope_cli)
target_compile_options(record_tape PRIVATE -O0)
