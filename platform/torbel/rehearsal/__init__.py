"""Plays a study with simulated people, where no money can move and no real data lies."""
