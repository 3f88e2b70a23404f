import pytest

from keygait import KeygaitError
from keygait.settings import DecisionSettings, ServiceSettings, StoreSettings


def test_an_option_beats_its_variable_which_beats_the_default(monkeypatch):
    monkeypatch.setenv("KEYGAIT_FMR", "0.001")
    monkeypatch.setenv("KEYGAIT_THROTTLE", "off")
    monkeypatch.setenv("KEYGAIT_ADAPT", "")
    settings = DecisionSettings.read(fmr=None, throttle=True, adapt=None)
    assert (settings.fmr, settings.throttle, settings.adapt) == (0.001, True, None)


@pytest.mark.parametrize(("value", "port"), [("9000", 9000), ("tcp://10.0.0.1:80", 8000)])
def test_the_port_that_kubernetes_announces_is_not_ours(monkeypatch, value, port):
    monkeypatch.setenv("KEYGAIT_PORT", value)
    assert ServiceSettings.read().port == port


def test_a_wrong_variable_is_named_and_stops_only_what_needs_it(monkeypatch):
    monkeypatch.setenv("KEYGAIT_PORT", "hunter2")
    with pytest.raises(KeygaitError, match="KEYGAIT_PORT") as refused:
        ServiceSettings.read()
    assert "hunter2" not in str(refused.value)
    assert ServiceSettings.read(port=1).port == 1
    assert StoreSettings.read().db is None


def test_secrets_are_split_into_keys_and_never_shown(monkeypatch):
    monkeypatch.setenv("KEYGAIT_DECIDE_KEYS", "hunter2, hunter3,")
    for name in ("API_KEY", "ENCRYPTION_KEY", "DB"):
        monkeypatch.setenv(f"KEYGAIT_{name}", "hunter2")
    assert ServiceSettings.read().decide_keys == ("hunter2", "hunter3")
    assert "hunter" not in f"{ServiceSettings.read()} {StoreSettings.read()!r}"
