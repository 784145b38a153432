dve_module(trials base launch results sim verdict PkgConfig::glib PkgConfig::jansson)
