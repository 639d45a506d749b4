"""Published policies for means that change."""
