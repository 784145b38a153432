dve_module(engine_processes base part process PkgConfig::glib)
