"""Augmentation: random shapes, and changes of camera and light."""
