"""A session's data as tables, read from its logs alone."""
