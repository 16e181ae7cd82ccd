"""The papers' other models, prompts, baselines and comparisons, and the bundled models' recipes."""
