dve_module(dis base earth guest scenario text)
