"""What stands beside the editor: a participant's screen, a model's prompt, length and cost."""
