"""Experiments, decisions and rewards in a database. Nothing here knows about sockets."""
