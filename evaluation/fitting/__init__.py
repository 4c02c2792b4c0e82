"""Fitting a model to recordings, and scoring it on them."""
