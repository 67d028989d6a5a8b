"""Figures, drawn from results. None needs a display, or touches pyplot's state."""
