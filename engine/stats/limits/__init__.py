"""The laws of statistics in control, and the limits that follow from them."""
