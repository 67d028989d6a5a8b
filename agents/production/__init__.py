"""What a speaker really says. Start at `annealing`, which holds Bíró's algorithm."""
