"""Descriptors that need no network."""
