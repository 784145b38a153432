pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
get_property(modules GLOBAL PROPERTY DVE_MODULES)
get_property(programs GLOBAL PROPERTY DVE_PROGRAMS)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC ${modules} PkgConfig::cmocka PkgConfig::glib PkgConfig::jansson)
target_compile_definitions(test_support PUBLIC CMOCKA_DISABLE_DEPRECATION_WARNINGS
  DVE_BUILD_DIR="${PROJECT_BINARY_DIR}" DVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(costly_checks OBJECT costly_checks.c)
set(run ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
# The other process tests time real daemons, so nothing may run beside them.
set(untimed "^process\\.(collect|curves|diff|eval|gen|import|limits|manual|paper_allocation|report|sizing)$")

# Each KIND/NAME_test.c is one program and one CTest test, KIND.NAME, labelled KIND.
file(GLOB sources CONFIGURE_DEPENDS */*_test.c)
foreach(source ${sources})
  string(REGEX REPLACE ".*/([^/]+)/([^/]+)_test\\.c$" "\\1.\\2" name ${source})
  string(REGEX REPLACE "\\..*" "" kind ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE costly_checks test_support)
  if(NOT kind STREQUAL "unit")
    add_dependencies(${name} ${programs})
  endif()
  add_test(NAME ${name} COMMAND ${run} $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES LABELS ${kind} TIMEOUT 600 SKIP_RETURN_CODE 77)
  if(kind STREQUAL "process" AND NOT name MATCHES "${untimed}")
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()

# Each browser/NAME_test.js is one CTest test, browser.NAME.
file(GLOB scripts CONFIGURE_DEPENDS browser/*_test.js)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/([^/]+)_test\\.js$" "browser.\\1" name ${script})
  add_test(NAME ${name} COMMAND ${run} ${CMAKE_CURRENT_SOURCE_DIR}/browser/run.sh ${PROJECT_BINARY_DIR}/bin ${script})
  set_tests_properties(${name} PROPERTIES LABELS browser RUN_SERIAL ON TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()

add_library(failing MODULE support/plugins/failing.c)
set_target_properties(failing PROPERTIES PREFIX "")
target_include_directories(failing PRIVATE ${PROJECT_SOURCE_DIR}/common/alloc/include)
add_dependencies(process.faults failing)

add_library(work_probe MODULE support/plugins/work_probe.c)
set_target_properties(work_probe PROPERTIES PREFIX "")
target_include_directories(work_probe PRIVATE ${PROJECT_SOURCE_DIR}/common/alloc/include)
add_dependencies(process.balance work_probe)

add_library(probe MODULE support/plugins/probe.c)
set_target_properties(probe PROPERTIES PREFIX "")
target_include_directories(probe PRIVATE ${PROJECT_BINARY_DIR}/include)
add_dependencies(process.plugins probe)
add_dependencies(cluster.logic probe)

add_library(stock_kernel MODULE support/plugins/stock_kernel.c)
set_target_properties(stock_kernel PROPERTIES PREFIX "")
add_dependencies(process.lan stock_kernel)
add_dependencies(process.kernel stock_kernel)

add_subdirectory(fuzz)
