"""Reading and writing files: text, tables, word lists, annotation sheets and archives."""
