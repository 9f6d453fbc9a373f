from utils import chunked, slug


def pages(titles, size=2):
    return chunked([slug(title) for title in titles], size)
