"""The failures a user can put right."""


class TweetpulseError(Exception):
    """An expected failure, whose message gives the cause and the remedy and holds no secret."""
