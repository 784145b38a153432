dve_module(cli
  base
  eval
  experiments
  gen
  import
  launch
  progress
  report
  results
  sim
  text
  web
  PkgConfig::glib
  PkgConfig::jansson)
dve_program(dve cli)
