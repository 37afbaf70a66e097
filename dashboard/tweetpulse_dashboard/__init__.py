"""The Dash page and the HTTP API."""
