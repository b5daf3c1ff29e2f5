"""CSEP 546, Problem 1: hand-written backpropagation on MNIST's top 50 principal directions.

projection  the PCA-50 data, through idx2-double files
networks    how the networks start, and the settings that each may choose from
experiment  choose on a validation split, then train the final six
figures     the curves of 1.2 and 1.3
comparison  the answer to 1.5
writeup     the PDF, from results.json alone
"""
