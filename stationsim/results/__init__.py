"""What a run found: its tables, the figures drawn from them, and the folder that stores them."""
