"""The home on disk, in the format that firstmate also reads and writes."""
