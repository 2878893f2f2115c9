"""What the two studies fixed, and comparisons with them depend on."""

LONGEST_ANSWER = 30  # Tokens.
