"""What an eye can look at: a still image, a video, a pan-tilt head's surroundings, a search."""
