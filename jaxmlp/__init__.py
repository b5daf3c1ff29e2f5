"""MLP searches with honest error bars, and a checker for hand-derived backpropagation."""
