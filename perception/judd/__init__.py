"""Judd's learned saliency map, with Schwarz's text feature."""
