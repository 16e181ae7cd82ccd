"""Installs the backend's environment, starts its jobs and relays their events."""
