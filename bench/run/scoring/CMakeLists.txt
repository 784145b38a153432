dve_module(scoring base movement sorter stats world)
