"""Activations, neurons and networks. Nothing here imports the rest of the package."""
