"""Reading text files and the tables in them, for the ingestor and the trainer alike."""
