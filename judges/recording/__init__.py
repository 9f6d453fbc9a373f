"""Model calls, tool calls and checkpoints, each written to the ledger as it happens."""
