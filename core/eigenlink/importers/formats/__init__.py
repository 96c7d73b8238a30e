"""The exports of shops and analytics tools, each described by the names of its columns."""
