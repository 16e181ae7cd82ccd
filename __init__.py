"""Coppice: vegetation, clearing and regrowth maps for forestry surveyors."""
