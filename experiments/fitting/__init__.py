"""Fitting the walk, its durations and its observers to recorded scanpaths."""
