"""Telling people of events."""
