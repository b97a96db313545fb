"""Descriptors: what is measured on one image."""
