"""The exact solver for two players on small decks."""
