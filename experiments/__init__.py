"""One module per study: the findings and figures it adds to the standard report."""
