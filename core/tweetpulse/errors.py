"""The failures a user can put right."""


class TweetpulseError(Exception):
    """An expected failure, whose message gives the cause and the remedy and holds no secret."""


class Unavailable(TweetpulseError):
    """The database or the broker cannot be used at the moment. Trying again later may work."""
