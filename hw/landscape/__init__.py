"""Performance landscapes: their cliffs, what causes them, and routes around them."""
