"""All that runs beside student code. Nothing here is trusted once a cell has run."""
