"""The records of a run: their types, the ledger that holds them, and what can be proved from it."""
