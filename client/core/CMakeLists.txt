dve_module(client_core base link wire)
