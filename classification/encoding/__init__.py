"""Encoders: what is learnt over descriptors."""
