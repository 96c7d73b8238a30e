"""The index of a site's items, and the rules for which of them may be shown."""
