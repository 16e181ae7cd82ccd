"""Shows a finished job's summary as styled layers."""
