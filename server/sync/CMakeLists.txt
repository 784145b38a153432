dve_module(sync base world stats wire text scenario)
