"""What is said in the report, and while it is written."""

TEMPLATES: dict[str, str] = {}
