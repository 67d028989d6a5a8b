"""One speaker: grammar, production and learning."""
