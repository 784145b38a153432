dve_module(calibrate base costs interrupts movement output progress sim trials verdict)
