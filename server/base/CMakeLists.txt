dve_module(server_base base wire link log plugin scenario sync world)
