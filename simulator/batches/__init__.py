"""Many inputs at once: tasks, workers, and output that resumes."""
