dve_module(server_base base wire link log scenario sync)
