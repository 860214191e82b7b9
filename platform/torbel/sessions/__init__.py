"""Sessions and their participants as rows: opening, entering, intervening and ending."""
