"""People and language models play live economic games together."""
