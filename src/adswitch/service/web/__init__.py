"""The HTTP routes, the dashboard and the server."""
