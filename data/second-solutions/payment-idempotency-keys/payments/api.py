def handle(payments, message):
    return payments.charge(message["account"], message["payment"], key=message.get("idempotency_key"))
