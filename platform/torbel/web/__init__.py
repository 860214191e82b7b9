"""The pages: the researcher's console, the lab, and a participant's way in."""
