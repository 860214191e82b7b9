"""Language models as players: prompts, calls and their cost."""
