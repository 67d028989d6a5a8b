"""File formats of tableaux. A new format is a module here, named in `reading` and `writing`."""
