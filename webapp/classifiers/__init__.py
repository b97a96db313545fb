"""Trained models, and everything that is done with one."""
