dve_module(results awareness base check eval log movement output part progress scenario sorter stats text)
