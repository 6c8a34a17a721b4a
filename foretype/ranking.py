"""The order of an answer: by tier, then by score, way of matching, built weight and text.

A score is a phrase's weight times the factor of the way in which it matched.
"""

# The tiers.
HIDDEN = -2
PINNED = -1
AS_TYPED = 0
PENDING = 2
"""The text less the letters that an input method has yet to convert."""
TYPO = 4
LAYOUT = 8
"""The same keys in another layout or input method."""
PARTIAL = 12
"""The text less one word. Leaving out a word that matters more takes a later tier."""
# These add to one of the above.
OTHER_ACCENTS = 1
BURIED = 32
SOLD_OUT = 64

# The ways of matching.
START = 0
COMPLETION = 1
LATER_WORD = 2
ANY_ORDER = 3
FORM = 4
SYNONYM = 5

FACTORS = 1.0, 1.0, 1 / 64, 1 / 128, 1 / 128, 1 / 128
"""By way. They are powers of two, so that no two weights round to one score."""
NAMES = "start", "completion", "word", "any-order", "form", "synonym"
"""By way, its name in the API."""
