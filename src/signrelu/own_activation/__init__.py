"""A user's activation: found, tried out, fingerprinted, and packed for any worker."""
