"""Training, evaluation, benchmarks and the `drunkard` command."""
