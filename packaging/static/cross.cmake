# A toolchain file for Debian's cross compilers. CROSS_CPU is as uname names it, and CROSS_LIBRARIES is a folder
# in which that CPU's -dev packages are unpacked. The C library comes with the compiler.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CROSS_CPU CROSS_LIBRARIES)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CROSS_CPU})
set(triplet ${CROSS_CPU}-linux-gnu)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)

set(usr ${CROSS_LIBRARIES}/usr)
set(CMAKE_C_FLAGS_INIT "-isystem \"${usr}/include\" -isystem \"${usr}/include/${triplet}\"")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L\"${usr}/lib/${triplet}\"")
set(CMAKE_INCLUDE_PATH ${usr}/include ${usr}/include/${triplet})
# Its files name only the system's folders, which the flags above stand in for.
set(ENV{PKG_CONFIG_LIBDIR} ${usr}/lib/${triplet}/pkgconfig)
set(ENV{PKG_CONFIG_SYSTEM_LIBRARY_PATH} /usr/lib/${triplet})
