"""What outlives a study: the run folder, the saved model and the cache."""
