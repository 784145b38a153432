dve_module(alloc base world PkgConfig::glib ${METIS_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(alloc PUBLIC include)
install(FILES include/dve/strategy.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dve)
