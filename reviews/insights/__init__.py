"""How review is going: what waits, how long rulings take, how they end, and whether people read."""
