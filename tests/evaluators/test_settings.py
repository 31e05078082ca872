from pathlib import Path

import pytest

from morphtrace.errors import MorphtraceError
from morphtrace_evals.metamorphic.settings import GateSettings
from morphtrace_evals.settings import load_settings
from morphtrace_store.settings import StoreSettings

FILE = Path("morphtrace.toml")


def test_a_flag_beats_a_variable_which_beats_the_file(monkeypatch):
    FILE.write_text("[gate]\nmax_avs = 0.1\nmax_delta = 0.1\nmax_noise = 0.1\n")
    monkeypatch.setenv("MORPHTRACE_GATE_MAX_AVS", "0.2")
    monkeypatch.setenv("MORPHTRACE_GATE_MAX_DELTA", "0.2")
    monkeypatch.setenv("MORPHTRACE_GATE_BY", "team, region")
    loaded = load_settings(GateSettings, "gate", max_avs=0.3, max_delta=None)
    assert (loaded.max_avs, loaded.max_delta, loaded.max_noise) == (0.3, 0.2, 0.1)
    assert loaded.by == ("team", "region")


def test_the_endpoint_has_the_tracers_variable(monkeypatch):
    monkeypatch.setenv("MORPHTRACE_ENDPOINT", "http://127.0.0.1:1")
    assert load_settings(StoreSettings, "store").endpoint == "http://127.0.0.1:1"


def test_a_file_from_notepad_loads():
    FILE.write_bytes("\ufeff[gate]\r\nmax_avs = 0.1\r\n".encode())
    assert load_settings(GateSettings, "gate").max_avs == 0.1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gate]\n\nmax_av = 0.1", r'toml:3: \[gate\] max_av: no such setting. Write "max_avs"'),
        ("[run]\nseed = 1\n[Gate]", r'toml:3: "Gate" is not a section. Write "gate"'),
        ("[gate]\nshrink_calls = -1", r"toml:2: \[gate\] shrink_calls: .* equal to 0"),
        ("[gate]\nmax_avs = ", r"toml:2: Invalid value"),
        ("[gate]\nmax_avs =\xa00.1", r"toml:2: .* NO-BREAK SPACE"),
        ("[gate]\nby = [“team”]", r"toml:2: .* LEFT DOUBLE QUOTATION MARK"),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_line(text, message):
    FILE.write_text(text)
    with pytest.raises(MorphtraceError, match=message):
        load_settings(GateSettings, "gate")


def test_a_fault_in_a_variable_or_flag_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setenv("MORPHTRACE_GATE_SHRINK_CALLS", "many")
    with pytest.raises(MorphtraceError, match=r"^MORPHTRACE_GATE_SHRINK_CALLS: "):
        load_settings(GateSettings, "gate")
    with pytest.raises(MorphtraceError, match=r"^--shrink-calls: "):
        load_settings(GateSettings, "gate", shrink_calls=-1)
