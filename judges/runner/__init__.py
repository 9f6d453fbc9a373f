"""Running experiments: scheduling, resuming, replaying, the cluster and estimates."""
