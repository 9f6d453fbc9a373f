class Payments:
    def __init__(self, processor):
        self.processor = processor

    def charge(self, account, request):
        reference = self.processor.capture(account, dict(request))
        return {"reference": reference, "cents": request["cents"]}
