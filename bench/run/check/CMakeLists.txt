dve_module(check alloc base log movement scenario sync text PkgConfig::glib)
