"""What is made from a session's history: exports, reports, ratings and publications."""
