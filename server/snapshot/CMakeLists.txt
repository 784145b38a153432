dve_module(server_snapshot base plugin scenario server_base snapshot text world)
