"""Evaluators, test-output parsers and claims. Judges may use these; only `judges.truth` gives them hidden files."""
