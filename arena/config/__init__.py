"""The settings that people write: TOML files, units and addresses."""
