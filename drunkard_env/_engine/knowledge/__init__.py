"""What each seat knows, as opposed to what is true."""
