"""Text detectors, the features of text patches, and boxes."""
