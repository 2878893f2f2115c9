"""Downloads, and the real Google packages, against servers on loopback."""

import hashlib
import json
from collections import Counter
from urllib.parse import parse_qs

import pytest
from servers import serving
from studies import Study

from qa.paths import SAMPLE

CONTENT = (SAMPLE / "data/news.json").read_bytes()
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def study(tmp_path, encoders):
    return Study.create(tmp_path, encoders())


def test_a_download_is_whole_and_checked_or_absent(study):
    replies = [(200, CONTENT[:99], {"Content-Length": len(CONTENT)}), (200, b"other", {}), (200, CONTENT, {})]
    target = "results/examples/news/train.parquet"
    with serving(lambda *_: replies.pop(0)) as address:
        study.set("data", {"in_domain": [{"name": "news", "train": {"url": f"{address}/news.json", "sha256": SHA256}}]})
        output = study.run(target, fails=True)
        assert f"put it at {study.folder}/downloads/{SHA256[:12]}/news.json" in output
        assert "make demo" in output
        assert f"\n[download {SHA256[:12]}/news.json] Error: " in output
        assert "Traceback" not in output
        assert "does not have the sha256" in study.run(target, fails=True)
        assert not [path for path in study.folder.rglob("downloads/*/*") if path.suffix != ".log"]
        study.run(target)
    assert study.json("results/examples/news/train.json")["questions"] == 19
    # With the server gone, the file that is already there serves.
    study.run(target, "--forceall")


def test_google_backs_off_resumes_and_asks_once(study):
    answered, state = Counter(), {"requests": 0, "blocked": True}

    def google(path, body):
        assert path.startswith("/_/TranslateWebserverUi/data/batchexecute")
        text, source, target, _ = json.loads(json.loads(parse_qs(body.decode())["f.req"][0])[0][0][1])[0]
        state["requests"] += 1
        if state["requests"] in (2, 3) or (state["blocked"] and len(answered) == 9):
            return 429, b"Too many requests", {}
        if state.get("page"):
            return 200, b"<!DOCTYPE html><title>Sorry</title>", {}
        answered[text, source, target] += 1
        parts = [["well,"], [text[::-1]]] if target == "en" else [[text[::-1]]]
        inner = json.dumps([[None], [[[None, None, None, None, None, parts]]], source])
        return 200, (")]}'\n\n99\n" + json.dumps([["wrb.fr", "MkEWBc", inner]])).encode(), {}

    target = "results/augmented/leases/zh.parquet"
    with serving(google) as address:
        study.set("augment", {"translator": "google", "pivots": ["zh"], "google": {"url": address, "pause": 0.001}})
        assert "Google Translate keeps failing (HTTP 429)" in study.run(target, fails=True)
        state |= {"blocked": False, "page": True}
        assert "it sent a web page and no translation" in study.run(target, fails=True)
        state["page"] = False
        study.run(target)

    trips, counts = study.json("results/translations/leases/zh.json"), study.json("results/augmented/leases/zh.json")
    assert trips["repeats"] == [[f"well, {sentence}" for sentence in trips["sentences"]]]
    assert list(answered.values()) == [1] * 2 * len(trips["sentences"])
    assert {request[1:] for request in answered} == {("en", "zh-cn"), ("zh-cn", "en")}
    assert (counts["kept"], "repeats add nothing" in counts["note"]) == (12, True)
