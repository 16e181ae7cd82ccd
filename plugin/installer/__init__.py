"""Builds the backend's environment."""
