"""How much traffic it takes to find the best arm, and to notice that it has changed."""
