"""What the plugin and the backend share. It uses the standard library alone, on Python 3.9."""
