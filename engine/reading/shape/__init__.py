"""Long, uneven and several tables, brought into one wide table."""
