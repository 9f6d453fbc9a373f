class Declined(Exception):
    pass


class KeyReused(Exception):
    pass
