def main():
    print("High water 06:12")


def load():
    print("Harbours loaded")
