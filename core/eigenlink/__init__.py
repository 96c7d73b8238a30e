"""Self-hosted link recommendations for websites."""
