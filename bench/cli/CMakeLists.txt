dve_module(cli
  base
  gen
  import
  text
  PkgConfig::glib
  PkgConfig::jansson)
dve_program(dve cli)
