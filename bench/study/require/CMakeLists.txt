dve_module(require base output text PkgConfig::glib PkgConfig::jansson)
