"""The ranking pipeline: retrieve, filter, score, rerank and page. It does no I/O."""
