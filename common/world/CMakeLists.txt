dve_module(world base)
