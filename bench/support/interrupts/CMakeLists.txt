dve_module(interrupts base)
