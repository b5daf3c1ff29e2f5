"""The evidence, the answers and the figures of `experiments.part3_search`."""
