"""Classifiers that people can read, with honest evidence of how good they are."""
