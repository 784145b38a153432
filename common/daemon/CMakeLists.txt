dve_module(daemon base io link log part plugin text PkgConfig::glib PkgConfig::jansson)
