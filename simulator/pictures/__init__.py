"""Figures and animations of scanpaths and of the loop."""
