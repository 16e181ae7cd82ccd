"""Real reflectance, and the fellings, seasons and weather that are composed on it."""
