"""The Processing provider, with one module an algorithm."""
