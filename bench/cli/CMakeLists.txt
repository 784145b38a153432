dve_module(cli
  base
  eval
  experiments
  gen
  import
  launch
  progress
  results
  sim
  text
  PkgConfig::glib
  PkgConfig::jansson)
dve_program(dve cli)
