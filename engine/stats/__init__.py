"""Pure mathematics: arrays in, frozen results out. Rows run along axis 0; NaN is missing."""
