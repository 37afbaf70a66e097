"""Sources that read a service as its posts appear. `source` has the loop that they share."""
