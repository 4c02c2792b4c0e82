"""What is looked for: a thing shown by example, named by a word, or found by a function."""
