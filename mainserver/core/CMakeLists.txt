dve_module(main_core base link log scenario PkgConfig::glib)
