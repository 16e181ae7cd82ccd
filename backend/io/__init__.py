"""Files in and out: rasters, vectors, tables, networks, dates and atomic writes."""
