"""Games whose players each answer alone, and are matched afterwards. All of it is in memory."""
