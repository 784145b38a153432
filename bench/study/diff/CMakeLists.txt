dve_module(diff base compare costs output require scenario text trials verdict)
