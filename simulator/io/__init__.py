"""Files: finding inputs, reading and writing tables, and guarding outputs."""
