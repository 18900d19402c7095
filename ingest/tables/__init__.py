"""Tables of any layout, and their mapping to keys, features and metrics."""
