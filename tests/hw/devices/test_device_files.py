import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.hw.devices.device import Device, Parameter
from silcorr.hw.devices.files import BUILT_IN, format_device, parse_device
from silcorr.hw.devices.values import override, parse_value, spell
from silcorr.hw.models.registry import known_parameters
from silcorr.hw.models.stage import Stage
from silcorr.hw.models.wavefront import Wavefront
from silcorr.operations._modelling import read_device

HEAD = 'name = "x"\n[parameters]\n'


def parse(text):
    return parse_device(text, "my.toml", known_parameters())


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_devices_cite_each_value_and_survive_writing(name):
    device = read_device(name.upper())
    for value in device.parameters.values():
        assert value.source in device.sources or value.source.startswith(("calibrated: ", "carried over from "))
    assert parse(format_device(device)) == device


def test_peaks_and_sizes_are_the_vendors(cli):
    assert read_device("mi250x")["peak_float32"] == pytest.approx(110 * 256 * 1.7e9, rel=1e-3)
    assert read_device("b200")["peak_float32"] == 75e12
    assert read_device("h100")["l2_capacity"] == 52_428_800
    assert all(read_device(name)["dram_capacity"] % 2**30 == 0 for name in BUILT_IN)
    unchecked = {device["name"]: device["unchecked"] for device in cli("devices --json").json["devices"]}
    assert (unchecked["h100"], unchecked["mi300x"]) == (["memory_channels"], [])


def test_users_text_stays_text():
    text = 'a "b" \\ }\n[parameters] \u00b5'
    device = Device(name="x", description=text).with_values({Parameter("cores", "", ""): 4}, text)
    assert parse(format_device(device)) == device


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(write, encoding):
    text = HEAD + 'Launch = { value = "2 \u00b5s", source = "a stopwatch" }\n'
    assert read_device(write("my.toml", text.replace("\n", "\r\n").encode(encoding)))["launch"] == 2e-6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('dram_bandwith = { value = "1 TB/s", source = "s" }', "line 3: There is no .* Choose from: dram_bandwidth"),
        ('clock = { value = "1 TB/s", source = "s" }', "line 3: clock is in Hz or a multiple of it, not '1 TB/s'"),
        ('clock = { value = 1965, source = "s" }', "clock must be from 100 kHz to 100 GHz, not 1.965 kHz"),
        ('dram_efficiency = { value = 1.2, source = "s" }', "must be from 0.01 to 1, not 1.2"),
        ('cores = { value = 1.5, source = "s" }', "whole number"),
        ('cores = { value = nan, source = "s" }', "not a number"),
        ("cores = 4", r"needs its source\. Write it like: cores = \{ value = 4, source"),
        ("cores = { value = 4 }", "source is missing"),
        ('cores = { value = 4, source = "s" }\nCORES = { value = 5, source = "s" }', "line 4: cores is stated twice"),
        ("cores = {", "not valid TOML"),
    ],
)
def test_mistakes_name_the_place_and_the_remedy(line, message):
    with pytest.raises(InputError, match=f"my.toml.*{message}"):
        parse(HEAD + line)


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match=r"the format is 2.*Upgrade"):
        parse("format = 2\nnews = 1\n" + HEAD)


def test_an_unknown_device_lists_the_nearest():
    with pytest.raises(NotFoundError, match="Choose from: b200"):
        read_device("b201")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.floats(1e-15, 1e18) | st.integers(0, 2**20).map(lambda kib: kib * 1024.0),
    st.sampled_from(["B", "B/s", "s", "J/FLOP", "W", "cycles", ""]),
)
def test_spelled_values_read_back(value, unit):
    assert parse_value(Parameter("p", unit, ""), spell(value, unit)) == pytest.approx(value, rel=1e-11, abs=0)


def test_overrides_take_units_factors_and_percentages():
    settings = {"DRAM_bandwidth": "1.5x", "launch": "1us", "dram_efficiency": "90%", "peak_int8": "100 TOP/s"}
    device, scaled = override(read_device("b200"), known_parameters(), settings)
    assert [device[name.lower()] for name in settings] == pytest.approx([11.55e12, 1e-6, 0.9, 1e14])
    assert not scaled


def test_peaks_follow_cores_and_clock_unless_they_are_set():
    device, scaled = override(read_device("b200"), known_parameters(), {"cores": 74, "clock": "3x", "peak_fp8": "1x"})
    assert [device["peak_bfloat16"], device["peak_fp8"], device["dram_bandwidth"]] == pytest.approx(
        [3375e12, 4500e12, 7.7e12]
    )
    assert "peak_bfloat16" in scaled


def test_the_manual_lists_every_gpu_parameter():
    manual = (Path(__file__).parents[3] / "docs" / "devices.md").read_text()
    for parameter in (*Stage.parameters, *Wavefront.parameters):
        general = re.sub(
            r"^l\d(?=_(capacity|bandwidth|usable))", "LEVEL", re.sub(r"_[a-z]+\d+$", "_DTYPE", parameter.name)
        )
        assert f"| `{general}`{' *' * parameter.fitted} | {parameter.unit} |" in manual
