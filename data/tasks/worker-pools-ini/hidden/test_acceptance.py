import configparser

USUAL = {"host": "queue-a.internal", "retries": "3", "timeout": "30"}
POOLS = {
    "email": {"workers": "4", "label": "email on queue-a.internal"},
    "thumbnails": {"label": "thumbnails"},
    "search": {"workers": "3", "host": "queue-b.internal", "label": "search on queue-b.internal"},
    "webhooks": {"workers": "2", "retries": "8", "label": "webhooks"},
    "reports": {"workers": "1", "timeout": "300", "label": "reports"},
}


def load(**options):
    parser = configparser.ConfigParser(**options)
    parser.read("pools.ini", encoding="utf-8")
    return parser


def test_defaults():
    written = load(default_section="unused", interpolation=None)
    defaults = dict(written["DEFAULT"])
    assert USUAL.items() <= defaults.items()
    for name in load().sections():
        assert not dict(written[name]).items() & defaults.items()


def test_thumbnails():
    assert load().getint("thumbnails", "workers") == 6


def test_invoices():
    assert dict(load()["invoices"]) == USUAL | {"workers": "2", "label": "invoices (100% durable)"}


def test_unchanged():
    parser = load()
    assert set(parser.sections()) - {"invoices"} == set(POOLS)
    for name, own in POOLS.items():
        effective = dict(parser[name])
        if name == "thumbnails":
            del effective["workers"]
        assert effective == USUAL | own
