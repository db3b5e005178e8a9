"""A file for each kind of token."""
