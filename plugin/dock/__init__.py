"""The Coppice panel: a package for each tab, beside the widgets that the tabs share."""
