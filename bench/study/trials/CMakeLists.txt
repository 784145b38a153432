dve_module(trials base launch results sim PkgConfig::glib PkgConfig::jansson)
