"""What to run: the file, its settings, and the plan that is frozen from them."""
