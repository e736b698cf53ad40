"""Learning from free text: which words a learner sees, and the scores of many words."""
