"""Societies in play: the store of logs, deadlines, the lobby, sockets and model calls."""
