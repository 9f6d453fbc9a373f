from pathlib import Path

from pptx import Presentation

from outline import parse

MAX_LINES = 6


def paginate(bullets):
    groups = []
    for level, text in bullets:
        if level == 0:
            groups.append([])
        groups[-1].append((level, text))
    pages = [[]]
    for group in groups:
        if len(pages[-1]) + len(group) > MAX_LINES:
            pages.append([])
        pages[-1] += group
    return pages


deck = Presentation()
for topic in parse(Path("outline.txt").read_text(encoding="utf-8")):
    for number, page in enumerate(paginate(topic.bullets)):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = topic.title + (" (continued)" if number else "")
        body = slide.placeholders[1].text_frame
        body.text = "\n".join(text for _, text in page)
        for paragraph, (level, _) in zip(body.paragraphs, page):
            paragraph.level = level
        if topic.notes and number == 0:
            slide.notes_slide.notes_text_frame.text = topic.notes
deck.save("induction.pptx")
