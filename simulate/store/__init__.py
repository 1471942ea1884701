"""What is kept: keys, fingerprints, the parts on disk, and the check of outside code."""
