"""A small two-player game in full: its positions, its states and their transitions."""
