dve_module(gen base log movement output progress text)
