dve_module(link base snapshot wire stats PkgConfig::sodium)
