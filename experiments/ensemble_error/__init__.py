"""CSEP 546, Problem 2: when does a majority vote beat its members?

theory    the formula of 2.1, its simulation, and the counterexample of 2.2
measured  how real seed ensembles vote
writeup   the figure and the PDF, from results.json alone
"""
