dve_module(daemon base io link part text PkgConfig::glib PkgConfig::jansson)
