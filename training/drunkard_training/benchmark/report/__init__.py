"""The report, drawn from results.json alone."""
