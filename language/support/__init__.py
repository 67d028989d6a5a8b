"""What every layer needs: errors, files, sections of settings, and users' Python files."""
