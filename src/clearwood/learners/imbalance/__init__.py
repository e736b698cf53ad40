"""Learners that wrap another to help it find a rare class."""
