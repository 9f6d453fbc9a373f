import re
import sys

from docx import Document
from docx.text.paragraph import Paragraph

from docx_parts import stories


def paragraphs(story):
    for element in story._element.xpath(".//w:p"):
        yield Paragraph(element, story)


def replace(paragraph, old, new):
    runs = paragraph.runs
    texts = [run.text for run in runs]
    owners = [index for index, text in enumerate(texts) for _ in text]
    letters = list("".join(texts))
    for match in re.finditer(re.escape(old), "".join(texts)):
        letters[match.start() : match.end()] = [new] + [""] * (len(old) - 1)
    for index, run in enumerate(runs):
        text = "".join(letter for letter, owner in zip(letters, owners) if owner == index)
        if text != texts[index]:
            run.text = text


source, target, old, new = sys.argv[1:]
document = Document(source)
for story in stories(document):
    for paragraph in paragraphs(story):
        replace(paragraph, old, new)
document.save(target)
