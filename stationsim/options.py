"""The choices that the command line and the Python API share."""

REGIME_CHOICES = ("hybrid", "force", "continuum", "cellular")
DEVICES = ("auto", "cpu", "gpu")
MOST_SEEDS = 1000
