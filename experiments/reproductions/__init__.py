"""The papers' experiments, and ours."""
