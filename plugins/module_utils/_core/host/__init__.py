"""The machine itself: files, programs and processes."""
