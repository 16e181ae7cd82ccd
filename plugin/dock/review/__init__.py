"""The Review tab: verdicts on a result's patches, and labels for its accuracy sample."""
