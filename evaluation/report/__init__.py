"""A comparison as text, figures and a page."""
