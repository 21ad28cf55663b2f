"""Expectations: what each station should have read. A new one is a file here, and a line below."""

# Each is imported only when a baseline has it.
EXPECTATIONS = {
    "centre": "engine.control.expectations.centre:Centre",
    "components": "engine.control.expectations.components:Projected",
    "forecast": "engine.control.expectations.forecast:Forecast",
}
