"""The expressions that `filter` takes: their syntax and their types. None is ever run as code."""
