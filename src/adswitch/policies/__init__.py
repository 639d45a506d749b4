"""One module per algorithm; `registry` names them."""
