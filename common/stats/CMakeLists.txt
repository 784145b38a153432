dve_module(stats base)
