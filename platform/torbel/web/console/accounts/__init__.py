"""Researchers' accounts: making the first, and an administrator's changes to the rest."""
