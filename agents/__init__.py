"""One speaker: her grammar, her production and her learning."""
