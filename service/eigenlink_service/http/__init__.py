"""What every route shares: keys, input, errors and the OpenAPI document."""
