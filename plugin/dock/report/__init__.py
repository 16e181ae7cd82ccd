"""The Report tab: from a reviewed result to figures, files and a report to sign."""
