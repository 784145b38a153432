dve_module(replay base eval log output progress PkgConfig::glib PkgConfig::jansson)
