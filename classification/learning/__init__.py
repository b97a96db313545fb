"""From feature vectors to probabilities: fusion, selection, classifiers and context."""
