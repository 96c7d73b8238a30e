"""The only code that knows a Redis key or script. docs/design/storage.md gives the format."""
