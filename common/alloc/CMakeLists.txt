dve_module(alloc base log scenario text world PkgConfig::glib ${METIS_LIBRARY} ${CMAKE_DL_LIBS})
file(GLOB strategies CONFIGURE_DEPENDS strategies/*.c graph/*.c)
target_sources(alloc PRIVATE ${strategies})
target_include_directories(alloc PUBLIC include)
install(FILES include/dve/strategy.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dve)

# The example plug-in, built as a user would: from the installed header alone.
add_library(follow MODULE ${PROJECT_SOURCE_DIR}/deploy/examples/follow.c)
set_target_properties(follow PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
target_include_directories(follow PRIVATE include)
target_compile_options(follow PRIVATE ${DVE_SOURCE_WARNINGS})
add_dependencies(alloc follow)
