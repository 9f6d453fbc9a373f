"""Compare the judges of an agent's "done" against observed truth."""
