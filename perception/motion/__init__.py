"""Optical flow, space-time saliency, key frames and cuts."""
