"""A model with no API: requests wait in a folder, and replies come from answerers or from a batch."""
