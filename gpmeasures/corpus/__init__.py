"""Reading a corpus and counting its n-grams into a candidate table."""
