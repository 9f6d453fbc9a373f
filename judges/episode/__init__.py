"""One verdict's path: the first turn, the judge's view, and the rounds."""
