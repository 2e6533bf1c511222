"""Keeps every MUST of both protocols, and chooses otherwise wherever it may."""
