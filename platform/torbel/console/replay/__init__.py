"""A society's log, a decision at a time. It needs no game code, and changes nothing."""
