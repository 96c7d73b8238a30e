"""One module for each use. The API, the workers and the commands change a site only here."""
