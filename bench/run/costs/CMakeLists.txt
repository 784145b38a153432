dve_module(costs base check output scenario stats PkgConfig::glib PkgConfig::jansson)
