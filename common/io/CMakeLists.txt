dve_module(io base link PkgConfig::uv PkgConfig::sodium)
