dve_module(report base eval output replay require results scenario scoring text verdict PkgConfig::glib PkgConfig::jansson)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3 as one script, from the package libjs-chart.js")
file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${CHART_JS} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${CHART_JS} ${page})
target_sources(report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.inc)
target_include_directories(report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
