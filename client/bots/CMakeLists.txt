dve_module(bots base client_core movement scenario stats)
