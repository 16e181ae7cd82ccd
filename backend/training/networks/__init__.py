"""Networks that can be trained: small ones that map, and large ones that teach."""
