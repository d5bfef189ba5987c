"""What surrounds the pages in the server: who is asking, and what they may be told."""
