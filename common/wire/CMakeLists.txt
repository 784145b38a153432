dve_module(wire base PkgConfig::msgpack)
