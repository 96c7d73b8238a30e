"""Counts that are current to the last event: visitors, popularity and transitions."""
