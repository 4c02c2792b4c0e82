"""A camera's geometry: its lens, its calibration, and the joints that turn it."""
