"""Clients that are slow, silent or too many hold nothing for long."""

import http.client
import json
import socket
import time
from contextlib import ExitStack

import pytest

from cohpipe import limits
from tests.server.serving import Scripted, serving

ONE = {"texts": ["a"]}


def connect(client, sent=b""):
    link = socket.create_connection(("127.0.0.1", client.port), timeout=60)
    link.sendall(sent)
    return link


def head(length, path="/score"):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


def answer(link):
    response = http.client.HTTPResponse(link)
    response.begin()
    return response.status, json.loads(response.read())["detail"]


def is_dropped(link):
    try:
        return link.recv(1) == b""
    except ConnectionResetError:
        return True


@pytest.mark.parametrize("path", ["/score", "/page/read?suffix=.txt"])
@pytest.mark.parametrize("limit", ["STALL_SECONDS", "BODY_SECONDS"])
def test_a_body_that_does_not_come_is_refused(monkeypatch, limit, path):
    monkeypatch.setattr(limits, limit, 0.3)
    with serving(Scripted()) as client, connect(client, head(100, path) + b"{") as link:
        status, detail = answer(link)
        assert (status, "0.3" in detail) == (408, True)
        assert is_dropped(link)


def test_a_silent_connection_is_dropped_but_not_one_that_waits_for_its_score(monkeypatch):
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.3)
    service = Scripted()
    with serving(service) as client:
        patient = http.client.HTTPConnection("127.0.0.1", client.port)
        patient.request(
            "POST", "/score", '{"texts": ["wait"]}', {"Content-Type": "application/json"}
        )
        for sent in (b"", b"POST /score HT", b""):
            with connect(client, sent) as link:
                assert is_dropped(link)
        service.go_on.set()
        assert patient.getresponse().status == 200
        patient.close()


def test_a_connection_past_the_limit_is_told_so_until_another_ends(monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 3)
    with serving(Scripted()) as client:
        with ExitStack() as links:
            for _ in range(3):
                links.enter_context(connect(client))
            refused = client.ask("/score", ONE)
            assert (refused.status, refused.getheader("Retry-After")) == (503, "2")
            assert "limit of 3 connections" in json.loads(refused.text)["detail"]
        assert any(client.ask("/score", ONE).status == 200 or time.sleep(0.05) for _ in range(200))


def test_large_bodies_share_one_allowance_and_leave_room_for_an_essay(monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 250_000)
    large = {"texts": ["a" * 80_000] * 2}
    with serving(Scripted()) as client:
        assert [client.ask("/score", large).status for _ in range(3)] == [200] * 3
        with connect(client, head(10**6) + b" " * 249_000):
            assert any(client.ask("/score", large).status == 503 for _ in range(200))
            assert client.ask("/score", {"texts": ["a" * 5000]}).status == 200
        assert any(client.ask("/score", large).status == 200 for _ in range(200))
