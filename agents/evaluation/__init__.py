"""What a grammar says: noisy ranks, the comparison of candidates, and the winner."""
