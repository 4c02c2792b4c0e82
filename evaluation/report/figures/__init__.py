"""The figures of a comparison, sized for a journal's page."""
