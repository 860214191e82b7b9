"""The games that come with Torbel."""
