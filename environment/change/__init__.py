"""What can change during a run: who is there, their settings, and who hears whom."""
