"""For each kind of result, the blocks that show it."""
