dve_module(text base PkgConfig::glib PkgConfig::zlib ${CSV_LIBRARY})
