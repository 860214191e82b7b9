"""Logs in play: the lobby, sockets, deadlines, models' jobs and interventions."""
