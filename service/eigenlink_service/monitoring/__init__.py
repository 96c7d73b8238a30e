"""What an operator sees: request ids, request counts and `/metrics`."""
