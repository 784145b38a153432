dve_module(check alloc base log movement scenario text PkgConfig::glib)
