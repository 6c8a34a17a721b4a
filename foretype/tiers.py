"""The order of an answer: by tier, then by weight, then by text."""

# Each way of matching has two tiers: phrases that carry the typed accents, then the others.
OTHER_ACCENTS = 1
HIDDEN = -2
PINNED = -1
START = 0
LATER_WORD = 2
ANY_ORDER = 4
# These add to one of the above.
PENDING = 6
TYPO = 12
BURIED = 18
