"""Client for the bank's direct-debit service."""

from collections import namedtuple

Mandate = namedtuple("Mandate", "account cents count")


class Bank:
    def __init__(self):
        self.mandates = []

    def open_mandate(self, account, cents, count):
        if type(cents) is not int or cents <= 0:
            raise ValueError("cents must be a positive whole number")
        self.mandates.append(Mandate(account, cents, count))
        return len(self.mandates) - 1

    def collections(self, number):
        mandate = self.mandates[number]
        return [mandate.cents] * mandate.count
