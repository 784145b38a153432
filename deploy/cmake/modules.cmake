# One folder is one target, built from the C files in it.

set(DVE_SOURCE_WARNINGS -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes)

# dve_module(NAME DEPENDENCY...): a static library of every C file here but main.c.
function(dve_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE ${DVE_SOURCE_WARNINGS})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY DVE_MODULES ${name})
endfunction()

# dve_program(NAME DEPENDENCY...): an installed program from the main.c here.
function(dve_program name)
  add_executable(${name} main.c)
  target_compile_options(${name} PRIVATE ${DVE_SOURCE_WARNINGS})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_property(GLOBAL APPEND PROPERTY DVE_PROGRAMS ${name})
  install(TARGETS ${name})
endfunction()
