dve_module(movement base log plugin scenario text)

# Each sets/NAME.stations becomes a row {"NAME", text} of the table in station_set.c.
file(GLOB sets CONFIGURE_DEPENDS sets/*.stations)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sets})
set(rows "")
foreach(set ${sets})
  cmake_path(GET set STEM name)
  file(READ ${set} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  string(APPEND rows "{\"${name}\", \"${bytes}\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_sets.inc CONTENT "${rows}" @ONLY)
target_include_directories(movement PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
