"""Scene-text data sets, and scores on them."""
