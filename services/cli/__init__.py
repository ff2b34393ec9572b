"""The `gridproof` command. `app` lists the commands and their modules."""
