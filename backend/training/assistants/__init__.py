"""Ready-made networks that help a user to label, or to mask cloud."""
