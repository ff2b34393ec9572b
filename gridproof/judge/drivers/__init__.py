"""Programs that call a Topcoder-style class for the judge, one for each language."""
