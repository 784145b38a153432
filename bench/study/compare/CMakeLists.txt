dve_module(compare base costs eval gen movement output require results scenario text trials verdict)
