"""The networks.

Shapes: B windows in a batch, L tokens in its longest window, T tokens in all its windows,
H the encoder's width, N the longest span that is scored, K experts or domains.
"""
