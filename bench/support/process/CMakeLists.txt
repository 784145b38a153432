dve_module(process base interrupts PkgConfig::glib)
