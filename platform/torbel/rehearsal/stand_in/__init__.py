"""A strict loopback stand-in for Prolific's API, written from its documents. It is not Prolific."""
