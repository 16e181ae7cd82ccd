"""The catalogue's other families. Each has a module of its name, with `fit(session, name)`."""
