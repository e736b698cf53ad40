"""Tables: what their columns are, how they are read and encoded, and samples of their rows."""
