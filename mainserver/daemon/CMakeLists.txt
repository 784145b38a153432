dve_module(main_daemon daemon main_core movement planner)
dve_program(dve-main main_daemon)
