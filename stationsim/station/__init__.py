"""From checked inputs to constant arrays: spaces, portals, rasters and the people who will come."""
