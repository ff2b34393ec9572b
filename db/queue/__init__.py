"""Jobs, their shards and files, the workers that run them, and their webhooks."""
