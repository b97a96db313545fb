"""Trained networks, and the fusion and rescoring published with them."""
