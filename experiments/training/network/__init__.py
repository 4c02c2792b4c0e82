"""Training the value network. Needs the `train` extra."""
