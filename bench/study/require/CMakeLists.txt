dve_module(require base output text verdict PkgConfig::glib PkgConfig::jansson)
