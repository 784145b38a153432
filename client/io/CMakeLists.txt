dve_module(client_io outside io Threads::Threads)

# libdve: the same files, with the modules beneath them linked in and hidden.
get_target_property(sources client_io SOURCES)
add_library(libdve SHARED ${sources})
target_link_libraries(libdve PRIVATE outside io Threads::Threads)
target_link_options(libdve PRIVATE -Wl,--no-undefined)
target_include_directories(libdve INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libdve PROPERTIES OUTPUT_NAME dve EXPORT_NAME client VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_property(GLOBAL APPEND PROPERTY DVE_PROGRAMS libdve)
install(TARGETS libdve EXPORT dve)
install(FILES ../include/dve/client.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dve)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(dve-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT dve FILE dve-config.cmake NAMESPACE dve:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/dve)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dve-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/dve)

# Its paths are relative, so that it holds under any prefix.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(dve.pc.in dve.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dve.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The example, built as a user would: from the public header and the shared library alone.
add_executable(walker ${PROJECT_SOURCE_DIR}/deploy/examples/walker/walker.c)
set_target_properties(walker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
target_include_directories(walker PRIVATE ../include)
target_compile_options(walker PRIVATE ${DVE_SOURCE_WARNINGS})
target_link_libraries(walker PRIVATE libdve)
set_property(GLOBAL APPEND PROPERTY DVE_PROGRAMS walker)
