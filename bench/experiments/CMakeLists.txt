dve_module(experiments base eval gen movement output scenario PkgConfig::glib PkgConfig::jansson)
