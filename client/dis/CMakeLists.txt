dve_module(dis base earth outside scenario text)
