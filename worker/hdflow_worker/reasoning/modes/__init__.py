"""One file a mode. Each casts its trials on the ballot, from which the result is read."""
