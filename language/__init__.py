"""What can be said: tableaux, neighbourhoods, built-in languages and file formats."""
