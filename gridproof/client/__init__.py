"""The Python client, and the resources that it exchanges with a server."""
