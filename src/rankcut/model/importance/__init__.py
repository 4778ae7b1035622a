"""Which features a model leans on."""
