"""jaxmlp beside gradient boosting and other neural networks, on a folder of tables."""
