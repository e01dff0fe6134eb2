"""A user's activation: found, tried out, fingerprinted, and packed for workers that lack its file."""
