"""Timing our training beside its peers, taking turns in one run."""
