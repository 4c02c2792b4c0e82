"""Finding text, or any target, by looking."""
