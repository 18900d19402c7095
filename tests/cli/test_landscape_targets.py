"""The published sweeps, through the command line. Figures are in TFLOP/s."""

import pytest

LATTICE = "m % 256 = 0 and n % 512 = 0 and k % 512 = 0 and greatest(m, n, k) <= 4096"


def ingest_gemms(cli, shared, *names):
    for name in names:
        cli(
            f"ingest --run {name} --source silicon --key m --key n --key k --metric time:ms=latency --where",
            "gemm_dtype = 'bfloat16' and greatest(m, n, k) <= 5120",
            shared / f"data/gpu-gemm/{name}.parquet",
        )


def ingest_cookbook(cli, shared):
    cli(
        "ingest --run a100 --source silicon --key M --key N --key K --metric throughput:TFLOP/s=rate --pattern",
        r"Throughput.* (?P<M>\d+)x(?P<K>\d+)x(?P<N>\d+): (?P<rate>\S+)",
        shared / "data/cookbook/a100_ksweep_low.out",
    )


def figures(routing, axis):
    sides = routing["before"], routing["after"]
    return [round(value / 1e12, 2) for side in sides for value in (side["roughness"][axis], side["mean_throughput"])]


def test_cookbook_is_routed(cli, shared):
    ingest_cookbook(cli, shared)
    assert figures(cli("route a100 --axis N --output t.json --json").json, "N") == [29.11, 141.25, 2.02, 185.47]


def test_cookbook_has_the_periods_of_alignment_and_of_the_tile(cli, shared):
    ingest_cookbook(cli, shared)
    landscape = cli("landscape a100 --axis N --json").json
    assert [(tooth["period"], tooth["axis"]) for tooth in landscape["periods"]] == [(8, "N"), (128, "N")]
    assert landscape["roughness"]["N"] == pytest.approx(29.11e12, abs=0.005e12)
    assert (landscape["cliffs"][0]["shape"], landscape["cliffs"][0]["cause"]) == ({"N": 384}, "sawtooth")


def test_a100_is_routed(cli, shared):
    ingest_gemms(cli, shared, "a100_sglang")
    routing = cli("route a100_sglang --axis m --axis n --axis k --output t.json --json --where", LATTICE).json
    assert figures(routing, "m") == [29.21, 177.49, 17.55, 193.51]


def test_a100_loses_its_waves_and_stands_beside_the_b60(cli, shared):
    ingest_gemms(cli, shared, "a100_sglang", "b60_vllm")
    landscape = cli("landscape a100_sglang --device a100 --beside b60_vllm --json --where", LATTICE).json
    assert (landscape["ideal"]["tile"], landscape["ideal"]["cores"]) == ("128x256", 108)
    assert {cliff["cause"] for cliff in landscape["cliffs"]} == {"wave_quantisation"}
    sides = landscape["beside"]["sides"]
    assert [(side["shapes"], round(side["mean_throughput"] / 1e12, 2)) for side in sides] == [
        (384, 156.94),
        (384, 67.18),
    ]


def test_b200_leaves_one_percent_which_a_replay_confirms(cli, shared):
    ingest_gemms(cli, shared, "b200_rc20", "b200_rc10")
    routing = cli("route b200_rc20 --axis m n k --replay b200_rc10 --output t.json --json --where", LATTICE).json
    assert figures(routing["planned"], "m")[::2] == [104.96, 92.86]
    assert (round(routing["planned"]["gain"], 1), round(routing["gain"], 1)) == (1.2, 1.1)
    assert (routing["priced_on"], routing["planned"]["slower_shapes"]) == ("b200_rc10", 0)
