"""What users write: YAML configs, `KEY=VALUE` flags and the names of agents."""
