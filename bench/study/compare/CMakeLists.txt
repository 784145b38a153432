dve_module(compare base eval gen movement output require results scenario text trials verdict)
