"""The recipes for the two models that ship with Coppice."""
