"""Pelion: schemas, canonical bytes, commitments and admissibility."""
