"""Human recordings, fixation detection, statistics and reports."""
