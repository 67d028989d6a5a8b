"""How children grow up and become teachers."""
