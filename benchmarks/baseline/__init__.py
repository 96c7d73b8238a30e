"""The speed baseline: Flask, Redis and RQ, written the obvious way, and the load that compares."""
