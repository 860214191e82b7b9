"""Making a study file from an installed game, in a form."""
