"""Experiments, and running them."""
