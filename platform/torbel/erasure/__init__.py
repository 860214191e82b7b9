"""Erases who a participant was, and what they wrote."""
