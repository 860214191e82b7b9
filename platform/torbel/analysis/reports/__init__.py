"""One HTML file of figures and contrasts. Only its command imports this: it is heavy."""
