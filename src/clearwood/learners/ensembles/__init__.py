"""Learners that fit many members to one table: bagging, forests and boosting."""
