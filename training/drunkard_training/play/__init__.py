"""Games for people: playing one by hand, and watching one again."""
