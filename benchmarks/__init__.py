"""Accuracy, speed and memory, beside peers. See docs/design/benchmarks.md."""
