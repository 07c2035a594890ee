"""The review: a price on every pick of a game or of a policy, in words and as a page."""
