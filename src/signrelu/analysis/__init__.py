"""Records in; tables, statistics and verdicts out. No torch."""
