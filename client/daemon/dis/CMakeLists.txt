dve_module(dis_sockets daemon dis)
dve_program(dve-dis dis_sockets)
