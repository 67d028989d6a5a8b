"""The three ways to find the likeliest ranks, and the choice among them."""
