"""What the compiled code is built from. Nothing here knows the rules."""
