"""A program's only way out of its sandbox: it forwards calls to one model, adds the key, and records them."""
