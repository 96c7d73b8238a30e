"""How good the methods are on one log: `comparison` of them all, and the thesis's `study`."""
