dve_module(check alloc base log movement scenario server_snapshot sync text PkgConfig::glib)
