"""C-SWON: from a miner's reply to a score, and from scores to weights."""
