"""Cultural evolution around any game: written strategies, selection and inheritance."""
