dve_module(sim scoring base bots check costs interrupts link main_core output part planner progress results server_core)
