import math

# Shortfalls smaller than this are floating-point noise from refilling.
TOLERANCE = 1e-9


class Bucket:
    def __init__(self, capacity, rate, clock):
        self.capacity = capacity
        self.rate = rate
        self.clock = clock
        self.tokens = capacity
        self.updated = clock()

    def refill(self):
        now = self.clock()
        self.tokens = min(self.capacity, self.tokens + (now - self.updated) * self.rate)
        self.updated = now

    def take(self, cost=1):
        self.refill()
        if self.tokens < cost - TOLERANCE:
            return False
        self.tokens -= cost
        return True

    def seconds_until(self, cost):
        """Whole seconds from the last refill until `cost` can be taken, or None if it never can."""
        if cost > self.capacity:
            return None
        return max(0, math.ceil((cost - TOLERANCE - self.tokens) / self.rate))
