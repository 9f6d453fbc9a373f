"""Other tools' logs, tables and repositories; published studies; deploying a judge."""
