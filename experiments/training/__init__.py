"""Training the weights and the walks that ship with gazeforage."""
