"""The browser front of Stationwatch. It holds no statistics."""
