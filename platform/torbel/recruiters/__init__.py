"""Where people come from, and how their pay reaches them."""
