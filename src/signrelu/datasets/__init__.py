"""Verified arrays, and batches as a function of seed and step."""
