dve_module(scoring base movement sorter stats text world)
