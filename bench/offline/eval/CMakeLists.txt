dve_module(eval stats alloc base log output scenario text world PkgConfig::glib PkgConfig::jansson)
