include(GNUInstallDirs)

set(man_page ${CMAKE_CURRENT_BINARY_DIR}/loopscope.1)
add_custom_command(
  OUTPUT ${man_page}.gz
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:loopscope> -DVERSION=${PROJECT_VERSION} -DPAGE=${man_page}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake
  DEPENDS loopscope loopscope.1.in man_page.cmake
  VERBATIM)
# Everything that is installed.
add_custom_target(installable ALL DEPENDS ${man_page}.gz)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME loopscope)
set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS loopscope)
install(FILES ${man_page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${data}/bash-completion/completions RENAME loopscope)
install(FILES completion.zsh DESTINATION ${data}/zsh/site-functions RENAME _loopscope)
install(FILES completion.fish DESTINATION ${data}/fish/vendor_completions.d RENAME loopscope.fish)
# systemd reads lib, whatever the folder for libraries is called.
install(CODE "
  set(ENV{OLD_UNIT} \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/systemd/system/loopscope-watch.service\")
  set(ENV{DROP_INS} \"\$ENV{OLD_UNIT}.d\")
  execute_process(COMMAND sh \"${CMAKE_CURRENT_SOURCE_DIR}/debian/preinst\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES loopscope-watch.service DESTINATION lib/systemd/system)
install(FILES helm/loopscope/files/alerts.yml ../docs/report.schema.json DESTINATION ${data}/loopscope)
install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
