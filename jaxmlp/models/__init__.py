"""Trained networks: fitting one configuration, then predicting, evaluating, saving and loading."""
