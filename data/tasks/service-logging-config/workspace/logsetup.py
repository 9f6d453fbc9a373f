import json
import logging.config
from pathlib import Path


def configure():
    logging.config.dictConfig(json.loads(Path(__file__).with_name("logging.json").read_text()))


if __name__ == "__main__":
    configure()
    print("logging.json loads")
