"""Many cases at once: predictions for files and data frames, and evaluation against labels."""
