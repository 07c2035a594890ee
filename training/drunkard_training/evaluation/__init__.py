"""Measuring agents: playing the games, and judging the outcome."""
