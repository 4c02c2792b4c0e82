"""The experiments of Schwarz's thesis on text saliency."""
