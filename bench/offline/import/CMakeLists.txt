dve_module(import base earth log progress text PkgConfig::glib PkgConfig::expat)
