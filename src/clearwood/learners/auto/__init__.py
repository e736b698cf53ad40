"""The choice of the best model that fits on a page."""
