"""People and models who play alone, and are matched afterwards."""
