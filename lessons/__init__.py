"""What is remembered: memories, their versions, and recall."""
