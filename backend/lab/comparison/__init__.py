"""Trains several models alike, and scores them on the same ground."""
