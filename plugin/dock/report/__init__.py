"""The Report tab: from a reviewed result to tables, exports and a report to sign."""
