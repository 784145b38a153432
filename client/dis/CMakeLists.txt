dve_module(dis base guest scenario text)
