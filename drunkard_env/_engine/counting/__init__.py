"""What can be worked out from the cards that a seat remembers."""
