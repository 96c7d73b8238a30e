"""The mathematics: arrays in, arrays out. Nothing here knows an id, Redis or HTTP."""
