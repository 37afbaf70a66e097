"""From an unpacked file to stretches of posts, by way of whichever format it is in."""
