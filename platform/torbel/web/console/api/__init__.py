"""The console's actions, for scripts."""
