"""What any part of the platform may need: the home folder, locks, limits, logging and the queue."""
