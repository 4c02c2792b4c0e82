"""`gazeforage reproduce`: a module for each experiment."""
