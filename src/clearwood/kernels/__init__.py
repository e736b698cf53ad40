"""Compiled loops over plain arrays. Nothing here knows of names, frames or files."""
