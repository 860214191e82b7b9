"""A person's way through a study, from the link to the exit page."""
