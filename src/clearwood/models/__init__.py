"""Fitted models as immutable plain data, their text, and the model file."""
