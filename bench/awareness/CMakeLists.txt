dve_module(awareness base movement sorter stats world)
