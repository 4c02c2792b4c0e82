"""Reading eye trackers' exports into data sets, and writing those."""
