dve_module(output base text PkgConfig::glib PkgConfig::jansson)
