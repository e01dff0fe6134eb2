"""One resumable training loop for every device, and the measurements taken along the way."""
