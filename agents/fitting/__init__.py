"""A grammar from counts, by maximum likelihood. Start at `fit`."""
