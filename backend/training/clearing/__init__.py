"""Training on before and after pairs, after Backman, Wood and Roff (2026)."""
