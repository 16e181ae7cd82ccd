from .training import licence_line as licence_line
