# Usage: cmake -DPROGRAM=loopscope -DVERSION=1.2.3 -DPAGE=loopscope.1 -P man_page.cmake
cmake_minimum_required(VERSION 3.25)
execute_process(COMMAND ${PROGRAM} __manual
  OUTPUT_VARIABLE VERBS OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/loopscope.1.in ${PAGE} @ONLY)
execute_process(COMMAND gzip --best --no-name --force ${PAGE} COMMAND_ERROR_IS_FATAL ANY)
