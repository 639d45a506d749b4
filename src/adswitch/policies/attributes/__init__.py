"""How tracker uses visitors' attributes. docs/attributes.md explains the method."""
