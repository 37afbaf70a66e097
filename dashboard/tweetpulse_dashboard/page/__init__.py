"""The Dash page. Its callbacks only read; its buttons call the HTTP API."""
