import stat
from pathlib import Path

FILE = Path("silcorr.tokens.json")


def test_a_token_is_printed_once_and_stored_hashed(cli):
    token = cli("token add farm --scope write").out.strip()
    assert cli("token add lab --json").json["scope"] == "read"
    assert token.startswith("silcorr_")
    assert token not in FILE.read_text() + cli("token list").out
    assert stat.S_IMODE(FILE.stat().st_mode) == 0o600
    assert [(t["name"], t["scope"]) for t in cli("token revoke lab --json").json["tokens"]] == [("farm", "write")]


def test_mistakes_with_tokens_are_explained(cli):
    assert "silcorr token add" in cli("token list").out
    cli("token add farm")
    assert "already exists" in cli("token add farm", status=2).err
    assert "'read' or 'write'" in cli("token add x --scope admin", status=2).err
    assert "Choose from: farm" in cli("token revoke fram", status=2).err
    assert "not a URL" in cli("--db http://server.test token list", status=2).err
    FILE.write_text('{"format": 2, "tokens": []}')
    assert "newer silcorr" in cli("token add y", status=2).err
    assert FILE.read_text() == '{"format": 2, "tokens": []}'
