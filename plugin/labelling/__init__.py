"""Drawing labels on the map: their layer, and the tools that fill it."""
