"""Takes batches from the bus, scores them and stores them."""
