"""The study file: its schema, its checks, and the frozen design that a session runs."""
