"""Networks, losses and the training loop. Only this package imports torch."""
