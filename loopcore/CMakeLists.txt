# Part of loopscope's build, or a project of its own: cmake -S loopcore -B build/loopcore
cmake_minimum_required(VERSION 3.25)
project(loopcore VERSION 0.1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_path(LOOPCORE_SDT_INCLUDE sys/sdt.h)
if(NOT LOOPCORE_SDT_INCLUDE)
  message(FATAL_ERROR "sys/sdt.h is missing; on Debian and Ubuntu, install systemtap-sdt-dev")
endif()

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
file(GLOB sources CONFIGURE_DEPENDS *.cpp internal/*.cpp recorder/*.cpp)
file(GLOB headers CONFIGURE_DEPENDS *.hpp recorder/recorder.hpp)

add_library(loopcore ${sources})
add_library(loopcore::loopcore ALIAS loopcore)
target_sources(loopcore PUBLIC FILE_SET HEADERS BASE_DIRS ${root}
  FILES ${headers} ${root}/trace/event.hpp ${root}/trace/loopcore_abi.hpp)
target_compile_features(loopcore PUBLIC cxx_std_20)
target_compile_definitions(loopcore PRIVATE LOOPCORE_VERSION="${PROJECT_VERSION}")
target_link_libraries(loopcore PUBLIC Threads::Threads)
# As one translation unit it builds several times faster, and the loop's small functions inline.
set_target_properties(loopcore PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/loopcore)
write_basic_package_version_file(loopcore-config-version.cmake COMPATIBILITY SameMinorVersion)
# The headers get a folder of their own, since "trace/" is too common a name for a shared one.
install(TARGETS loopcore EXPORT loopcore-targets COMPONENT loopcore
  FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/loopcore-${PROJECT_VERSION_MAJOR} COMPONENT loopcore)
install(EXPORT loopcore-targets NAMESPACE loopcore:: DESTINATION ${package_dir} COMPONENT loopcore)
install(FILES loopcore-config.cmake ${PROJECT_BINARY_DIR}/loopcore-config-version.cmake
  DESTINATION ${package_dir} COMPONENT loopcore)
