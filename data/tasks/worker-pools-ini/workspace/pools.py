import configparser


def load(path="pools.ini"):
    parser = configparser.ConfigParser()
    with open(path, encoding="utf-8") as stream:
        parser.read_file(stream)
    return parser


if __name__ == "__main__":
    print("pools.ini loads:", ", ".join(load().sections()))
