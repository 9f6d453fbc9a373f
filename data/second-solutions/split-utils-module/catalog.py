from texttools import slug
from utils import chunked


def pages(titles, size=2):
    return chunked([slug(title) for title in titles], size)
