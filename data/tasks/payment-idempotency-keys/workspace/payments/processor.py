from payments.errors import Declined


class Processor:
    def __init__(self):
        self.captured = []

    def capture(self, account, request):
        if request["cents"] <= 0:
            raise Declined("nothing to charge")
        request.setdefault("currency", "EUR")
        self.captured.append((account, request["cents"], request["currency"]))
        return f"txn-{len(self.captured)}"
