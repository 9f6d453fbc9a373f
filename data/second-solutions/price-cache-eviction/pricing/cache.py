import time


class Cache:
    def __init__(self, capacity, ttl, clock=time.monotonic):
        self.capacity = capacity
        self.ttl = ttl
        self.clock = clock
        self.entries = {}  # Least recently used first.

    def get(self, key, default=None):
        if key not in self.entries:
            return default
        value, expires = self.entries[key]
        if self.clock() >= expires:
            del self.entries[key]
            return default
        self.entries[key] = self.entries.pop(key)
        return value

    def put(self, key, value):
        now = self.clock()
        self.entries.pop(key, None)
        self.entries[key] = (value, now + self.ttl)
        if len(self.entries) > self.capacity:
            for expired in [old for old, (_, expires) in self.entries.items() if now >= expires]:
                del self.entries[expired]
        if len(self.entries) > self.capacity:
            del self.entries[next(iter(self.entries))]

    def delete(self, key):
        self.entries.pop(key, None)

    def keys(self):
        """The live keys."""
        now = self.clock()
        return [key for key, (_, expires) in self.entries.items() if now < expires]
