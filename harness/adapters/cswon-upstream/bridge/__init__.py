"""Calls C-SWON's own code. `checkout.load` must run before anything that imports `upstream`."""
