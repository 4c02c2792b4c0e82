"""`gazeforage train`: a module for each part that can be retrained."""
