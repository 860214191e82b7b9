"""How like people each agent plays."""
