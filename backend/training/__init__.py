"""What a surveyor trains: examples, networks, the training loop and its jobs. It needs torch."""
