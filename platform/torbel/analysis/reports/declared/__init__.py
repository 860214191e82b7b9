"""The analysis that a study declares: its data, its tests, and its place in the report."""
