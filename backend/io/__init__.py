"""Files in and out: rasters, vectors, tables, dates and atomic writes."""
