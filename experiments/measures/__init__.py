"""What the studies measure. This code runs in workers, so it draws nothing."""
