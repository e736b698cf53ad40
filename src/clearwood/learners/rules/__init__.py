"""Learners of IF-THEN rules: from a tree, and by sequential covering."""
