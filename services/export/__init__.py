"""Exports: which rows they hold, and their formats. The API and the command line share these."""
