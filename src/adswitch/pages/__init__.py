"""What the dashboard and the reports share: their look, and their charts."""
