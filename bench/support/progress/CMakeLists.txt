dve_module(progress base PkgConfig::glib)
