"""Each pixel's history: evidence in, states and dates out."""
