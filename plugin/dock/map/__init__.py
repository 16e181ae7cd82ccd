"""The Map tab and its parts."""
