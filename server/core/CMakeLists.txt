dve_module(server_core base world wire link log scenario sync)
