"""Backups: the file's format, taking one and restoring one."""
