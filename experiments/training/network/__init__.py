"""Training the network. Needs the `train` extra."""
