"""Scripts that run inside a sandbox, under a Python that may be old and is not ours."""
