from copy import deepcopy

from payments.errors import KeyReused


class Payments:
    def __init__(self, processor):
        self.processor = processor
        self.completed = {}

    def charge(self, account, request, key=None):
        if (account, key) in self.completed:
            first, receipt = self.completed[account, key]
            if request != first:
                raise KeyReused(key)
            return dict(receipt)
        snapshot = deepcopy(request)
        reference = self.processor.capture(account, dict(request))
        receipt = {"reference": reference, "cents": request["cents"]}
        if key is not None:
            self.completed[account, key] = (snapshot, receipt)
        return dict(receipt)
