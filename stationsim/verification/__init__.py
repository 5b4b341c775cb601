"""Tests of the model against stated criteria: RiMEA, IMO, NIST, and the project's own."""
