"""The tables of sessions and their logs, and the one writer that appends to logs."""
