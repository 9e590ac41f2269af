"""From rows of distances to exact ranks: whole orders, or only what a small `max_k` needs."""
