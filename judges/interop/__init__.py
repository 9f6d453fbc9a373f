"""What comes from others: logs, tables, task sources and published studies."""
