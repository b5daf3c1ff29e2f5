"""What Part 2's two tasks share: the network in raw operations, its training and its plot."""
