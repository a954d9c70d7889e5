"""The vocabulary that all other packages share. It depends on none of them."""
