dve_module(capacity base costs movement output require results scenario text trials verdict)
