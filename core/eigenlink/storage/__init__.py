"""The only code that knows a Redis key or script. docs/storage.md gives the format."""
