dve_module(cli
  base
  PkgConfig::glib
  PkgConfig::jansson)
dve_program(dve cli)
