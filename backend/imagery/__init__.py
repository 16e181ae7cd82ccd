"""Any raster or product as named, calibrated bands and a validity mask, on one grid."""
