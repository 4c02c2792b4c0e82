"""Measuring the search model: on people who searched rooms, and on named things."""
