"""The statistics by which scanpaths are compared."""
