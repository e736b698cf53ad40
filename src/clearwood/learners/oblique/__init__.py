"""Trees whose tests may weigh several numeric columns."""
