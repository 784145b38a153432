dve_module(launch base check interrupts io link output part process progress results scenario text
  PkgConfig::glib PkgConfig::jansson PkgConfig::sodium PkgConfig::uv)
