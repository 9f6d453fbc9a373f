KINDS = {
    "fraud_alert": {"channel": "sms", "urgent": True},
    "login_code": {"channel": "sms", "urgent": True},
    "order_shipped": {"channel": "push", "urgent": False},
    "parcel_delayed": {"channel": "sms", "urgent": False},
    "weekly_offers": {"channel": "email", "urgent": False},
}
