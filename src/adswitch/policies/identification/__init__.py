"""Methods that stop and name the best arm."""
