import time

from limiter.bucket import Bucket
from limiter.plans import PLANS, ROUTE_COSTS


class Gate:
    def __init__(self, plan_of, clock=time.monotonic):
        self.plan_of = plan_of
        self.clock = clock
        self.buckets = {}

    def check(self, account, route):
        if account not in self.buckets:
            self.buckets[account] = Bucket(*PLANS[self.plan_of[account]], self.clock)
        bucket = self.buckets[account]
        cost = ROUTE_COSTS.get(route, 1)
        if bucket.take(cost):
            return {"allowed": True}
        return {"allowed": False, "retry_in": bucket.seconds_until(cost)}
