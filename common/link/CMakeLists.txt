dve_module(link base wire stats PkgConfig::sodium)
