"""Trained policies: their file format, and the ones that ship."""
