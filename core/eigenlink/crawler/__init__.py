"""Reading a source as a search engine would. docs/sources.md has the rules and their limits."""
