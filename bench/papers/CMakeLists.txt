dve_module(papers alloc base eval gen interrupts movement output part progress report results scenario sim sync text trials
  PkgConfig::glib PkgConfig::jansson)
