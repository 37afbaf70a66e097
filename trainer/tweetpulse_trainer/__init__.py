"""Training with Keras, and export to model folders. Needs the `train` extra."""
