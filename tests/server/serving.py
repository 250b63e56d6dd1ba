"""A real server on a loopback port, in a thread of the test's process."""

import http.client
import json
import re
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass

from cohpipe.api.request import Request
from cohpipe.api.serve import Service
from cohpipe.evaluation.explanation import Explanation
from cohpipe.server import listening
from cohpipe.server.app import create_app
from cohpipe.server.gate import Access
from tests.reports.explanations import checked, laid_out


@dataclass
class Client:
    port: int

    def ask(self, path, body=None, **headers):
        """The response, with its content as `.text`. A dict is sent as JSON."""
        body = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Content-Type": "application/json"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as link:
            link.request("GET" if body is None else "POST", path, body, headers)
            response = link.getresponse()
            response.text = response.read().decode()
        return response

    def documents(self, path, texts, **more):
        response = self.ask(path, {"texts": texts, **more})
        assert response.status == 200, response.text
        return json.loads(response.text)["documents"]


@contextmanager
def serving(service, **access):
    with listening.listen("127.0.0.1", 0) as listener:
        server = listening.server_of(create_app(service, Access(**access)))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Client(listener.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join()


class Scripted(Service):
    """No model: it finds repeats and a phone off topic, and "wait" and "fail" do as they say."""

    def __init__(self):
        self._request, self._group, self.cards, self.groups = Request(), None, [], ()
        self.model, self.batches, self._runs = "A scripted scorer.", [], ()
        self.waiting, self.go_on = threading.Event(), threading.Event()

    def score(self, documents):
        texts = [each.text for each in documents]
        self.batches.append(texts)
        if "wait" in texts:
            self.waiting.set()
            assert self.go_on.wait(120)
        if failing := [text for text in texts if text.startswith("fail")]:
            raise ValueError(failing[0])
        return [{"id": each.id, "prediction": len(each.text)} for each in documents]

    def explain(self, documents):
        self.score(documents)
        return [self._explain(each) for each in documents]

    def _explain(self, document):
        found = list(re.finditer(r"\S[^.]*\.?", document.text))
        stray = [(at, "off-topic", 0.9, "topic") for at, s in enumerate(found) if "phone" in s[0]]
        said = [each[0] for each in found]
        stray += [(at, "repeat", 0.9, "repetition") for at, s in enumerate(said) if s in said[:at]]
        layout = laid_out(document.text, tuple(each.span() for each in found))
        score = 0.9 - 0.25 * len(stray)
        return checked(Explanation(document.id, document.text, score, self.model, **layout), *stray)
