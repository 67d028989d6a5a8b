"""Error-driven learning. A new update rule is one function in `rules`."""
