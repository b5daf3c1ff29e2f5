"""The searches that users call, and their result. This is where `selection` and `report` meet."""
