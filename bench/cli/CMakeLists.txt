dve_module(cli
  base
  import
  text
  PkgConfig::glib
  PkgConfig::jansson)
dve_program(dve cli)
