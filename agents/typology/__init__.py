"""Factorial typology: every language that a set of constraints allows. Start at `typology`."""
