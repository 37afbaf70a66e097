"""Reads posts from their sources and publishes them to the bus."""
