"""Times, beside the peers and the floor, through each interface."""
