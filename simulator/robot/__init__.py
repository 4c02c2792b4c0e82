"""Gaze in a closed loop: the observer, its camera, and a simulated head."""
