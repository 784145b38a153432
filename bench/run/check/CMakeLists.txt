dve_module(check alloc base log movement plugin scenario server_base server_snapshot sync text PkgConfig::glib)
