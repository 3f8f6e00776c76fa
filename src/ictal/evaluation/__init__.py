"""Samples, splits, nested fitting, metrics and intervals. Knows nothing of EEG or text."""
