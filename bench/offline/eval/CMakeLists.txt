dve_module(eval alloc base log output scenario text world PkgConfig::glib PkgConfig::jansson)
