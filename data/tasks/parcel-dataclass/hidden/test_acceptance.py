import dataclasses

import pytest

SCAN = " no4 ; K9 ; 20000\n  # late\n\nat1;K7;300\nno4;K2;20001\nat1;K1;900\n"


def scanned():
    from parcels import Parcel

    return [Parcel("NO4", "K9", 20000), Parcel("AT1", "K7", 300), Parcel("NO4", "K2", 20001), Parcel("AT1", "K1", 900)]


def test_record():
    parcel = scanned()[0]
    assert [field.name for field in dataclasses.fields(parcel)] == ["route", "code", "grams"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        parcel.grams = 1
    with pytest.raises(TypeError):
        parcel[0]
    with pytest.raises(TypeError):
        iter(parcel)


def test_parsing():
    from parcels import parse

    assert [dataclasses.astuple(p) for p in parse(SCAN)] == [dataclasses.astuple(p) for p in scanned()]


def test_loading():
    from manifest import loading_order, route_weights

    assert loading_order(scanned()) == ["K1", "K7", "K2", "K9"]
    assert route_weights(scanned()) == {"NO4": 40001, "AT1": 1200}


def test_consumers():
    from customs import declaration
    from labels import label

    assert [label(p) for p in scanned()] == ["K9 > NO4", "K7 > AT1", "K2 > NO4 HEAVY", "K1 > AT1"]
    assert declaration(scanned()) == "code,weight\nK9,20.0kg\nK2,20.0kg"
