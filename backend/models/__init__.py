"""The model file, its card, and the choice behind "auto"."""
