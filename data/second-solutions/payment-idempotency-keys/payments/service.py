from copy import deepcopy

from payments.errors import KeyReused


class Payments:
    def __init__(self, processor):
        self.processor = processor
        self.completed = {}

    def charge(self, account, request, key=None):
        """Charge the account, at most once for each of its keys."""
        if key is not None and (account, key) in self.completed:
            first_request, receipt = self.completed[account, key]
            if request != first_request:
                raise KeyReused(key)
            return dict(receipt)
        # Copies, since both the caller and the processor may change what they hold.
        snapshot = deepcopy(request)
        reference = self.processor.capture(account, deepcopy(request))
        receipt = {"reference": reference, "cents": snapshot["cents"]}
        if key is not None:
            self.completed[account, key] = (snapshot, dict(receipt))
        return receipt
