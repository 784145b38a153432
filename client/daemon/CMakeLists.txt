dve_program(dve-bots daemon bots)
