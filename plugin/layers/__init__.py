"""Shows what the backend wrote as styled layers in the project."""
