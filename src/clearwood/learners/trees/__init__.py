"""The tree engine: growth, pruning, and the textbook presets."""
