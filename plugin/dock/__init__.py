"""The Coppice panel: one module a tab, and one for each of a tab's parts."""
