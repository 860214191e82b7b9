"""Ratings from stored scores, and a model's profile over a battery of games."""
