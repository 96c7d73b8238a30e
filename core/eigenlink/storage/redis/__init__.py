"""The connection to Redis: one server, Sentinel or Cluster. It knows nothing of sites."""
