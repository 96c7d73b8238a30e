"""Reading a source as a search engine would. docs/reference/sources.md has the rules."""
