"""What is said of samples and estimates."""

TEMPLATES: dict[str, str] = {}
