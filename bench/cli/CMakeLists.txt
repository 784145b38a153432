dve_module(cli
  base
  text
  PkgConfig::glib
  PkgConfig::jansson)
dve_program(dve cli)
