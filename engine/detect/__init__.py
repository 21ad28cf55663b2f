"""The one scoring path, and the events and diagnoses that follow from it."""
