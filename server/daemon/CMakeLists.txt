dve_program(dve-server daemon server_core)
