dve_module(text base PkgConfig::glib PkgConfig::jansson PkgConfig::zlib ${CSV_LIBRARY})
