"""One file that holds all of a lab's data, and restores into either database."""
