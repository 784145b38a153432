dve_module(verdict output stats PkgConfig::glib PkgConfig::jansson)
