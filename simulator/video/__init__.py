"""Watching a stream of frames: motion, pursuit and cuts."""
