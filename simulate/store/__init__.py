"""What is kept: the parts on disk, and the outlines that say whose their rows are."""
