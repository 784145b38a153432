dve_module(planner base link alloc log movement scenario)
