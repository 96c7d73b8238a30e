"""A generated link directory and its traffic, for `eigenlink demo`."""

SWITCH = "EIGENLINK_DEMO"  # set for the API's processes, which then serve the directory's pages
