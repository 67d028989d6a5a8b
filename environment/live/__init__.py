"""The Mesa side of a community: its agents, its graph and its data collector."""
