"""Descriptors that read a frozen, pretrained network."""
