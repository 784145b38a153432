dve_module(diff base compare output require scenario text trials verdict)
