"""scikit-learn adapters over the learners."""
