dve_module(log base text)
