"""Connections and transactions on SQLite and PostgreSQL, and what differs between them."""
