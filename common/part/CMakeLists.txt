dve_module(part base log stats PkgConfig::glib PkgConfig::jansson PkgConfig::msgpack Threads::Threads)
