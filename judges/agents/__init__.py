"""Who does the work: the built-in agent, a case, or the user's own."""
