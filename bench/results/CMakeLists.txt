dve_module(results awareness base eval log movement output part progress scenario sorter stats text)
