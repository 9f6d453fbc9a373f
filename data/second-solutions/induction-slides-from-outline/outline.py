from dataclasses import dataclass, field


@dataclass
class Topic:
    title: str
    bullets: list = field(default_factory=list)  # (level, text)
    notes: str = ""


def parse(text):
    topics = []
    for line in text.splitlines():
        if line.startswith("# "):
            topics.append(Topic(line[2:].strip()))
        elif line.startswith("> "):
            topics[-1].notes += ("\n" if topics[-1].notes else "") + line[2:].strip()
        elif line.lstrip().startswith("- "):
            topics[-1].bullets.append((int(line[0].isspace()), line.strip()[2:].strip()))
    return topics
