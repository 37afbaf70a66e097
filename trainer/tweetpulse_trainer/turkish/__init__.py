"""Turkish in the trainer: the two analysers, and the table they are boiled down to."""
