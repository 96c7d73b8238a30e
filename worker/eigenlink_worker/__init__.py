"""The background jobs: fold-ins, refits and their schedule."""
