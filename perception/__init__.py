"""Pixels to maps: images and video in; foveation, saliency, text and value out."""
