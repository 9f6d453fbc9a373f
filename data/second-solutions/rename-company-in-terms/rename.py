"""Save a copy of a Word document with OLD replaced by NEW."""
import argparse
import re
from pathlib import Path

from docx import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn

TEXT = qn("w:t")
# Run content that stands for one character.
CHARACTERS = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}


def text_of(node):
    return (node.text or "") if node.tag == TEXT else CHARACTERS[node.tag]


def set_text(node, text):
    if node.tag != TEXT:
        replacement = OxmlElement("w:t")
        node.getparent().replace(node, replacement)
        node = replacement
    node.text = text
    node.set(qn("xml:space"), "preserve")


def replace_in(paragraph, old, new):
    """Edit text nodes only, so that pictures, fields and breaks survive."""
    nodes = [
        node
        for node in paragraph.iter(TEXT, *CHARACTERS)
        if node.getparent().tag == qn("w:r") and next(node.iterancestors(qn("w:p"))) is paragraph
    ]
    whole = "".join(map(text_of, nodes))
    characters = list(whole)
    for match in re.finditer(re.escape(old), whole):
        characters[match.start() : match.end()] = [new] + [""] * (len(old) - 1)
    start = 0
    for node in nodes:
        before = text_of(node)
        after = "".join(characters[start : start + len(before)])
        start += len(before)
        if after != before:
            set_text(node, after)


def roots(document):
    """The body and each header and footer, once even if sections share it."""
    yield document.element.body
    kinds = (RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER)
    for part in {rel.target_part for rel in document.part.rels.values() if rel.reltype in kinds}:
        yield part.element


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    args = parser.parse_args()
    if not args.old:
        parser.error("OLD must not be empty")
    if not args.source.is_file():
        parser.error(f"no such file: {args.source}")
    if args.target.exists() and args.target.samefile(args.source):
        parser.error("the target must not be the source file")
    document = Document(str(args.source))
    for root in roots(document):
        for paragraph in list(root.iter(qn("w:p"))):
            replace_in(paragraph, args.old, args.new)
    document.save(str(args.target))


if __name__ == "__main__":
    main()
