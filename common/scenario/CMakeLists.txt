dve_module(scenario base text PkgConfig::glib PkgConfig::inih PkgConfig::jansson)
