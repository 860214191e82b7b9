"""Playing one treatment alone among bots, and seeing what a model would be sent."""
