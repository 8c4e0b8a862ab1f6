find_path(zydis_headers Zydis/Zydis.h REQUIRED)
target_link_libraries(loopscope_probes PRIVATE Zydis)
