"""The strategies that are written by hand, with a few fitted numbers at most."""
