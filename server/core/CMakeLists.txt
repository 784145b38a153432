dve_module(server_core forward server_base)
