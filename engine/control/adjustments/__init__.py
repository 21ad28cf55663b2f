"""Adjustments: what is done to readings before a chart judges them, in this order."""

# Each is imported only when a baseline has it.
ADJUSTMENTS = {
    "conversions": "engine.control.adjustments.conversions:Conversions",
    "drivers": "engine.control.adjustments.drivers:Drivers",
    "deadband": "engine.control.adjustments.deadband:Deadband",
    "follower": "engine.control.adjustments.follower:Follower",
}
