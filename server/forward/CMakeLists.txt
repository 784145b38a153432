dve_module(forward base link server_base world)
