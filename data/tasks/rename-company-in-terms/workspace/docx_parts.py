def stories(document):
    """The body and each header and footer that has content of its own."""
    yield document
    for section in document.sections:
        for kind in ("", "first_page_", "even_page_"):
            for part in (getattr(section, kind + "header"), getattr(section, kind + "footer")):
                if not part.is_linked_to_previous:
                    yield part


def all_paragraphs(story):
    """The paragraphs of a story, including those in table cells."""
    yield from story.paragraphs
    for table in story.tables:
        for row in table.rows:
            for cell in row.cells:
                yield from cell.paragraphs
