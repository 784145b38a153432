dve_module(scoring base movement output scenario sorter stats text world)
