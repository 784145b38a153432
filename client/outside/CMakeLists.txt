dve_module(outside base client_core)
target_include_directories(outside PUBLIC ../include)
