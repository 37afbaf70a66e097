"""The core of Tweetpulse: posts, text, models, the bus, the store and what is read from it."""
