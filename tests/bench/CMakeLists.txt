add_subdirectory(loopcore)
add_executable(repeat_recording repeat_recording.cpp)
target_link_libraries(repeat_recording PRIVATE loopscope_trace)

find_library(uv_static NAMES libuv_a.a libuv.a REQUIRED)
add_executable(short_writes short_writes.c)
target_include_directories(short_writes PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(short_writes PRIVATE ${uv_static} Threads::Threads ${CMAKE_DL_LIBS})
