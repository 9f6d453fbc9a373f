"""Reading a stored run: its tables and its checkpoints."""
