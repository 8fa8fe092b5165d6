"""Judge a plot by what is drawn."""
