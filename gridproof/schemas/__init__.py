"""What the API sends and takes. The server and the client share these definitions."""
