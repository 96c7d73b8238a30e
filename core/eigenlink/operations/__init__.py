"""One module for each use. The API, the workers and the commands reach storage only through these."""
