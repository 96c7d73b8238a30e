"""The rules for events, items, ids, settings, keys and queries. Nothing here does I/O."""
