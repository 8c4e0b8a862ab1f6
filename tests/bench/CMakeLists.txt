add_subdirectory(loopcore)
