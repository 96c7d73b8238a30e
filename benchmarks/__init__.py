"""Speed and memory, measured on a running service and beside peers. See docs/design/performance.md."""
