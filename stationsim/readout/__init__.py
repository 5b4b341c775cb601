"""From the engine's arrays to a result's tables."""
