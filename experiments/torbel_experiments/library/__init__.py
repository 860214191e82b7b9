"""The field's standard games and tasks. Each module has one, with its `findings`."""
