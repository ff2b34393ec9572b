"""Grade jobs, which judge the rows of an uploaded file."""
