dve_module(sorter base PkgConfig::glib)
