"""From a result and its review to the figures that a surveyor signs."""
