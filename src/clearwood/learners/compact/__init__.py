"""The compact tree: taught by a forest, searched with look-ahead, and priced by the leaf."""
