"""Scores, their uncertainty, and comparisons between runs."""
