"""A user's imagery and labels, as arrays to learn from."""
