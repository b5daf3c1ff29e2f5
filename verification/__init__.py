"""The hand-derived update rules of Part 1, and the script that proves them."""
