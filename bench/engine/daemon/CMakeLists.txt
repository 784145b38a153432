dve_module(engine_daemon daemon engine_bots engine_processes)
dve_program(dve-engine engine_daemon)
add_dependencies(dve dve-engine)
