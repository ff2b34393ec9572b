"""The kinds of job. `base` says what a kind is, and `table` lists them."""
