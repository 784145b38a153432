dve_module(earth base)
