"""What the commands print. Their options are in `tradita.cli`."""
