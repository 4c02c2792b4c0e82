"""Regions of interest: their files, and how scanpaths visit them."""
