"""Hugging Face models of the BERT family, read straight from their files.

The `transformers` library cannot be installed beside the `tokenizers` 1.0 that scoring needs for its speed.
Nothing here imports Keras.
"""
