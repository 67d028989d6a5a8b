"""What is measured and recorded. A new measure is one entry in `catalogue`."""
