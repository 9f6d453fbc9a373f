"""Build induction.pptx from outline.txt."""
from pathlib import Path

from pptx import Presentation

from outline import parse

MAX_LINES = 6


def paginate(bullets):
    groups = []
    for level, text in bullets:
        if level == 0 or not groups:
            groups.append([])
        groups[-1].append((level, text))
    pages = []
    for group in groups:
        if not pages or len(pages[-1]) + len(group) > MAX_LINES:
            pages.append([])
        pages[-1].extend(group)
    return pages


def main():
    deck = Presentation()
    for topic in parse(Path("outline.txt").read_text(encoding="utf-8-sig")):
        for number, page in enumerate(paginate(topic.bullets)):
            slide = deck.slides.add_slide(deck.slide_layouts[1])
            slide.shapes.title.text = topic.title + (" (continued)" if number else "")
            body = slide.placeholders[1].text_frame
            for index, (level, text) in enumerate(page):
                paragraph = body.add_paragraph() if index else body.paragraphs[0]
                paragraph.text = text
                paragraph.level = level
            if number == 0 and topic.notes:
                slide.notes_slide.notes_text_frame.text = topic.notes
    deck.save("induction.pptx")


if __name__ == "__main__":
    main()
