"""Trainable networks and their one training loop."""
