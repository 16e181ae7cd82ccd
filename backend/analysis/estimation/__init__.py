"""Area with a confidence interval, from a stratified sample (Olofsson et al. 2014)."""
