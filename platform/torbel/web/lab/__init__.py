"""Rooms with permanent seats, for sessions that people attend in person."""
