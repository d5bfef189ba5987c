"""Networks that train side by side, and the files that hold one of them."""
