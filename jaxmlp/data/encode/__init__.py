"""Typed rows as the float32 that a network takes, by rules learnt from training rows alone."""
