"""The routes. Each checks what its key may do, and calls the core."""
