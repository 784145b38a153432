dve_module(web alloc interrupts launch log part replay report sim PkgConfig::microhttpd PkgConfig::sodium PkgConfig::uv)
