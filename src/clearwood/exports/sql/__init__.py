"""A model as one SELECT, built from SQLGlot's expressions."""
