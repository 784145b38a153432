dve_module(import base log progress text PkgConfig::glib ${CSV_LIBRARY})
