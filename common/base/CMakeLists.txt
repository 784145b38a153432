dve_module(base m)
