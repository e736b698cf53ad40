"""Learners: frozen settings that turn a sample into a model."""
