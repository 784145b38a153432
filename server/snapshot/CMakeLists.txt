dve_module(server_snapshot base scenario server_base snapshot text world)
target_include_directories(server_snapshot PUBLIC include)
install(FILES include/dve/priority.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dve)
