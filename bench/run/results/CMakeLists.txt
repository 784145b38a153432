dve_module(results scoring base check costs eval log movement output part progress scenario sorter stats text verdict wire)
