"""`drunkard mark`: the benchmark's cells and round robin, for a folder of submissions."""
