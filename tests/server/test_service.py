import asyncio
import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest
from starlette.requests import ClientDisconnect

from cohpipe import CohpipeError, limits
from cohpipe.api.options import parse
from cohpipe.api.serve import Service
from cohpipe.corpora.corpus import Document
from cohpipe.server import listening
from cohpipe.server.changes import Check, changes
from cohpipe.server.gate import Access
from cohpipe.server.worker import Worker
from tests.server.serving import Scripted, serving
from tests.support.commands import cli, refusal

ONE = {"texts": ["a"]}


@pytest.fixture(scope="module")
def client():
    with serving(Scripted()) as client:
        yield client


def close(found, expected):
    """Equal, but for the last digits of a figure."""
    if isinstance(expected, dict):
        return list(found) == list(expected) and close([*found.values()], [*expected.values()])
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(close, found, expected))
    return found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("command", ["score", "predict"])
def test_answers_equal_the_command_lines_and_nothing_is_written(rows, small, trained, command):
    texts = ["", *(row["text"] for row in rows[:3]), "<p>A caf\u0065\u0301.\r\nIt was shut.</p>"]
    Path("a.json").write_text(json.dumps([{"text": text} for text in texts]))
    run = [trained / "run"] * (command == "predict")
    options = {"recipe": small} | ({} if run else {"method": "flow"})
    flags = [*run, "--corpus", "a.json", *(f"--{k}={v}" for k, v in options.items())]
    expected, explained = cli(command, *flags)["rows"], cli("explain", *flags)["documents"]
    with serving(Service(parse(options), *run)) as client, ThreadPoolExecutor(5) as pool:
        assert close(client.documents("/score", texts), expected)
        assert close(client.documents("/explain", texts), explained)
        alone = pool.map(lambda text: client.documents("/score", [text])[0], texts)
        assert close(list(alone), [{**row, "id": "1"} for row in expected])
        cards = json.loads(client.ask("/card").text)["cards"]
        assert [card["documents"] for card in cards] == [60] * len(run)
        assert ("What it was trained on" in client.ask("/page/about").text) == bool(run)
        assert "Not scored" in client.ask("/page/check", {"text": ""}).text
        shown = json.loads(client.ask("/page/check", {"text": texts[1]}).text)["html"]
        if run:
            assert f'<dt>Grade</dt><dd class="prediction">{explained[1]["grade"]:g}<' in shown
            assert "A grade is from 1 to 3, in steps of 1." in shown
    assert [path.name for path in Path().iterdir()] == ["a.json"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers, status):
    assert client.ask("/score", ONE, **headers).status == status


def test_a_token_guards_all_that_tells_of_the_scorer():
    with serving(Scripted(), token="secret", names=["Essays.example"]) as client:
        for path in ("/card", "/page/about", "/openapi.json"):
            assert client.ask(path).status == 401
        for wrong in ("", "Bearer secre", "Basic secret", "Bearer é"):
            assert client.ask("/score", ONE, Authorization=wrong).status == 401
        right = {"Authorization": "Bearer secret", "Host": "essays.example"}
        assert client.ask("/score", ONE, **right).status == 200
        assert client.ask("/health").status == 200
        assert "scripted" not in client.ask("/").text


def test_it_does_not_start_where_it_would_be_unsafe_or_unreachable(monkeypatch):
    monkeypatch.delenv("COHPIPE_TOKEN", raising=False)
    for host in ("0.0.0.0", "", "::", "essays.example"):
        with pytest.raises(CohpipeError, match="needs a token"):
            Access(host)
    with listening.listen("127.0.0.1", 0) as taken:
        command = ["serve", "--port", taken.getsockname()[1]]
        assert "needs a token" in refusal(*command, "--allow-host", "essays.example")
        assert "another --port" in refusal(*command)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"text": "private"}, ["texts"]),
        ({"texts": "private"}, ["texts"]),
        ({"texts": ["private", 7]}, ["texts", 1]),
        ({"texts": ["private"], "run": "runs/other"}, ["run"]),
        ('{"texts": ["private"', [20]),
        (b'{"texts": ["private\xff"]}', []),
        ("[" * 5000, []),
    ],
    ids=range(7),
)
def test_bad_json_is_named_and_not_repeated(client, body, field):
    response = client.ask("/score", body)
    assert response.status == 422
    assert json.loads(response.text)["detail"][0]["loc"] == ["body", *field]
    assert "private" not in response.text


def test_whatever_is_past_a_limit_is_refused_and_the_server_goes_on(client):
    refused = [
        client.ask("/score", {"texts": ["a"] * (limits.REQUEST_TEXTS + 1)}),
        client.ask("/explain", {"texts": ["a" * (limits.SERVED_CHARACTERS + 1)]}),
        client.ask("/score", b"", Content_Length=str(10**12)),
        client.ask("/score", iter([b" " * 10**6] * 5)),  # in chunks, with no length stated
        client.ask("/page/read?suffix=.pdf", b"", Content_Length=str(limits.UPLOAD_BYTES + 1)),
    ]
    assert [(each.status, "limit" in each.text) for each in refused] == [(413, True)] * 5
    assert len(client.documents("/score", ["a"] * limits.REQUEST_TEXTS)) == limits.REQUEST_TEXTS
    assert client.documents("/score", []) == []


def test_while_a_text_is_scored_health_answers_and_a_full_queue_says_so(monkeypatch, caplog):
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 3)
    service = Scripted()
    with serving(service) as client, ThreadPoolExecutor(4) as pool:
        first = pool.submit(client.ask, "/score", {"texts": ["wait"]})
        assert service.waiting.wait(120)
        later = [pool.submit(client.ask, "/score", ONE) for _ in range(3)]
        busy = next(as_completed(later)).result()
        assert (busy.status, busy.getheader("Retry-After")) == (503, "2")
        assert client.ask("/health").status == 200
        service.go_on.set()
        assert sorted(each.result().status for each in [first, *later]) == [200, 200, 200, 503]
        assert service.batches == [["wait"], ["a", "a"]]
        assert client.ask("/score", {"texts": ["fail in private"]}).status == 500
        assert client.ask("/score", ONE).status == 200
    assert "ValueError" in caplog.text
    assert "private" not in caplog.text


def test_requests_take_turns_fail_alone_and_are_dropped_when_their_client_leaves():
    service = Scripted()

    async def ask(worker, texts, leaves=False):
        async def gone():
            return leaves

        documents = [Document(str(at), text) for at, text in enumerate(texts)]
        return [row["id"] for row in await worker.submit(service.score, documents, gone)]

    async def together():
        worker = Worker()
        asked = [ask(worker, ["a"] * 300), ask(worker, ["b"]), ask(worker, ["fail"])]
        return await asyncio.gather(*asked, ask(worker, ["c"] * 300, True), return_exceptions=True)

    many, one, failed, left = asyncio.run(together())
    assert service.batches[0][:6] == ["a", "b", "fail", "a", "a", "a"]
    assert (many, one, type(failed)) == ([str(at) for at in range(300)], ["0"], ValueError)
    assert isinstance(left, ClientDisconnect)


def test_an_upload_is_read_as_a_file_is(client):
    response = client.ask("/page/read?suffix=.TXT", "The café was shut.".encode("utf-16"))
    assert json.loads(response.text)["text"] == "The café was shut."
    assert "The file" in client.ask("/page/read?suffix=.docx", b"no zip").text
    assert client.ask("/page/read?suffix=/../a.txt", b"a").status == 415


def test_openapi_has_the_routes_and_no_page_that_loads_from_elsewhere(client):
    paths = json.loads(client.ask("/openapi.json").text)["paths"]
    assert set(paths) == {"/health", "/score", "/explain", "/card"}
    assert {client.ask(path).status for path in ("/docs", "/redoc")} == {404}


def test_a_fault_in_a_lightly_edited_sentence_is_neither_gone_nor_new():
    def check(score, *sentences):
        marked = [{"title": "Off topic", "sentence": each} for each in sentences]
        return Check(figures={"": score}, marked=marked)

    found = changes(
        check(0.504, "My phone needs a battery.", "Rates rose."),
        check(0.626, "Cats purr.", "My old phone needs a battery."),
    )
    assert found.moved == {"": 0.13}
    assert [each.sentence for each in found.gone + found.new] == ["Rates rose.", "Cats purr."]
