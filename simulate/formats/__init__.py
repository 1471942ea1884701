"""Numbers as a reader sees them, and tables as users save them."""
