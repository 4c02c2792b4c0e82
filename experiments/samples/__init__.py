"""Gaze samples with an event on each: reading them, measuring them and classifying them."""
