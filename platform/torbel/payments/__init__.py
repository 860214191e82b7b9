"""What each participant is owed."""
