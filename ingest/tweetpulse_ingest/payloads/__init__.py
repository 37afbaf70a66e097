"""What the platforms send, decoded the same way for live sources and for archives."""
