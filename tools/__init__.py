"""Scripts behind the Makefile. None of them ships."""
