"""The pages. Each calls the same core functions as the API, and no list here counts as shown."""
