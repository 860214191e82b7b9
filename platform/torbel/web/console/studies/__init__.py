"""Studies that are kept in the console."""
