from judges.logs.records import read_document, read_lines

__all__ = ["read_document", "read_lines"]
