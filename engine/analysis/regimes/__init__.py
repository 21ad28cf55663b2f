"""Operating modes: finding them, and the axes that set known ones apart."""
