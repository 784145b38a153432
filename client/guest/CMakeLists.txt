dve_module(guest base client_core)
target_include_directories(guest PUBLIC ../include)
