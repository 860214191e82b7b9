"""Sessions without people: runs, forks and reproductions."""
