"""Finding data leakage by experiment."""
