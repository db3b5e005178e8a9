"""Verbs on tables of tokens: joining, counting, weighting, pairing and casting."""
