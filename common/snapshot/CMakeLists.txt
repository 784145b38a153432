dve_module(snapshot base wire)
