dve_module(papers alloc base eval gen interrupts movement output progress report results scenario sim sync text trials verdict
  PkgConfig::glib PkgConfig::jansson)
