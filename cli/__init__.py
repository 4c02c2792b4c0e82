"""Argument parsing and printing. Heavy imports stay inside commands, so that help is quick."""
