# A benchmark for developers: built only where libenet is, and never installed.
pkg_check_modules(enet IMPORTED_TARGET libenet)
if(NOT enet_FOUND)
  return()
endif()

dve_module(peers base bots capacity interrupts launch movement output part process results scenario stats text verdict world
  PkgConfig::enet PkgConfig::glib PkgConfig::jansson)
target_compile_definitions(peers INTERFACE DVE_HAS_PEERS)
dve_program(dve-peers NOT_INSTALLED peers)
