dve_module(replay base eval log output PkgConfig::glib PkgConfig::jansson)
