dve_module(engine_bots bots link text PkgConfig::glib PkgConfig::jansson)
