# Makes the single header.
