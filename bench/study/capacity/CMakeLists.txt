dve_module(capacity base movement output require results scenario text trials verdict)
