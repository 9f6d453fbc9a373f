"""Comparisons for people to read: in the terminal, as a page, as figures and as files."""
