"""The schema of 1.0.0. No store is older, and a new one is made from `db.schema`."""

revision = "0001"
down_revision = None
