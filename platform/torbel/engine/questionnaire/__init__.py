"""Questions that are declared in a study file: for a survey, and for screening."""
