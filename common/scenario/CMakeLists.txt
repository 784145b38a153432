dve_module(scenario base text PkgConfig::glib PkgConfig::inih PkgConfig::jansson)

# The built-in table of sites, as a string literal for site_table.c.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tables/azure.csv)
file(READ tables/azure.csv bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
file(CONFIGURE OUTPUT azure.inc CONTENT "\"${bytes}\"" @ONLY)
target_include_directories(scenario PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
