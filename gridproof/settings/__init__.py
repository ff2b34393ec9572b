"""The settings: what they are, how they are read, and how their secrets stay out of messages."""
