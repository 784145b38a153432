dve_program(dve-bots daemon bots)
add_subdirectory(dis)
