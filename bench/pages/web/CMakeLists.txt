dve_module(web alloc costs interrupts launch log part replay report results sim verdict PkgConfig::microhttpd PkgConfig::sodium PkgConfig::uv)
