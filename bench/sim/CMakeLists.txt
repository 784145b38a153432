dve_module(sim awareness base bots check interrupts link main_core output part planner progress results server_core)
