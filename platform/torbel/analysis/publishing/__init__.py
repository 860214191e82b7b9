"""Finished games as static, de-identified pages, for anyone to read."""
