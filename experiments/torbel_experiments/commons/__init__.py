"""Cleanup and Harvest: two commons whose rules the players have to find out."""
