"""A run's typed records, and the file that holds them."""
