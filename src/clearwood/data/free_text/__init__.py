"""Columns of free text: telling them from others, and the words and patterns that they hold."""
