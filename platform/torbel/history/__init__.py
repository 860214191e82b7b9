"""Reads logs for everything that does not play them: decisions, scores, presence and replays."""
