dve_module(output base scenario text PkgConfig::glib PkgConfig::jansson)
