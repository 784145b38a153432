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

# dve_program(NAME [NOT_INSTALLED] DEPENDENCY...): a program from the main.c here.
function(dve_program name)
  cmake_parse_arguments(program NOT_INSTALLED "" "" ${ARGN})
  add_executable(${name} main.c)
  target_compile_options(${name} PRIVATE ${DVE_SOURCE_WARNINGS})
  target_link_libraries(${name} PRIVATE ${program_UNPARSED_ARGUMENTS})
  set_property(GLOBAL APPEND PROPERTY DVE_PROGRAMS ${name})
  if(NOT program_NOT_INSTALLED)
    install(TARGETS ${name})
  endif()
endfunction()
