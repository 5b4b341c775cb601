"""Users' files, read and checked into frozen records. Nothing here imports Taichi."""
