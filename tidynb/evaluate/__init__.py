"""Resampling, and measures of a classifier's predictions."""
