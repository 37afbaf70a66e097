"""Made-up posts about made-up brands."""
