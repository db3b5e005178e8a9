"""Naive Bayes: one model type, and a file for each family of features."""
