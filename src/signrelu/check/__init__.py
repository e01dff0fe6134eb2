"""The reproduction check: what is found now, against what was published."""
