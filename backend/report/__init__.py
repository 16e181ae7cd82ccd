"""The report that a surveyor signs: first as data, and then as a page."""
