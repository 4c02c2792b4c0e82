"""Files of trackers and of other tools, read into one kind of `Recording`."""
