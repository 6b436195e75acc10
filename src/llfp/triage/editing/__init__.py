"""Reading and editing the text of IR and of C, line by line."""
