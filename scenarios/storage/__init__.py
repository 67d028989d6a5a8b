"""Results folders on disk."""
