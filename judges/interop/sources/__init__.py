"""Tasks made from repositories and from published benchmarks."""
