dve_module(client_core base link snapshot wire)
