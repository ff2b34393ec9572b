"""A judge job runs an uploaded solution in the sandbox, on every instance of a domain."""
