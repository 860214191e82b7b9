"""Pre-registration: a study frozen as a folder with one hash, and how a session departs from it."""
