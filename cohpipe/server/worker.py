"""One thread does all the scoring, in batches drawn from every request that is waiting."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

from cohpipe import limits
from cohpipe.corpora.corpus import Document
from cohpipe.server.gate import busy

Found = TypeVar("Found")

_BATCH_TEXTS, _BATCH_CHARACTERS = 128, 30_000  # a newcomer waits for about this much work
_GATHER_SECONDS = 0.003  # for the clients that were just answered to ask again


@dataclass(eq=False)
class _Job:
    work: Callable[[Sequence[Document]], Sequence[Any]]
    waiting: deque[Document]
    gone: Callable[[], Awaitable[bool]]
    answer: "asyncio.Future[list[Any]]"
    found: list[Any] = field(default_factory=list)


class Worker:
    """Requests take turns text by text, so a long list does not hold up a single essay."""

    def __init__(self) -> None:
        self._jobs: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, "cohpipe-scorer")
        self._running: asyncio.Task[None] | None = None

    async def submit(
        self,
        work: Callable[[Sequence[Document]], Sequence[Found]],
        documents: Sequence[Document],
        gone: Callable[[], Awaitable[bool]],
    ) -> list[Found]:
        """What `work` makes of each document. Once the client is `gone`, the rest is left out."""
        if not documents:
            return []
        if len(self._jobs) >= limits.WAITING_REQUESTS:
            raise busy()
        job = _Job(work, deque(documents), gone, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())
        return await job.answer

    async def _run(self) -> None:
        shared = False
        while self._jobs:
            if shared := shared or len(self._jobs) > 1:
                await asyncio.sleep(_GATHER_SECONDS)
            for job in list(self._jobs):
                if await job.gone():
                    self._jobs.remove(job)
                    if not job.answer.done():
                        job.answer.set_exception(ClientDisconnect())
            if self._jobs:
                await self._do(self._batch())
            for job in list(self._jobs):
                if not job.waiting or job.answer.done():
                    self._jobs.remove(job)
                    if not job.answer.done():
                        job.answer.set_result(job.found)

    def _batch(self) -> list[tuple[_Job, Document]]:
        """Texts for the work of the first job in line. A job that is served goes to the back."""
        turns = deque(job for job in self._jobs if job.work == self._jobs[0].work)
        batch: list[tuple[_Job, Document]] = []
        characters = 0
        while turns and len(batch) < _BATCH_TEXTS and characters < _BATCH_CHARACTERS:
            job = turns.popleft()
            characters += len(job.waiting[0].text)
            batch.append((job, job.waiting.popleft()))
            self._jobs.remove(job)
            self._jobs.append(job)
            if job.waiting:
                turns.append(job)
        return batch

    async def _do(self, batch: list[tuple[_Job, Document]]) -> None:
        jobs = list(dict.fromkeys(job for job, _ in batch))
        documents, loop = [document for _, document in batch], asyncio.get_running_loop()
        try:
            found = await loop.run_in_executor(self._thread, jobs[0].work, documents)
        except Exception as error:
            if len(jobs) > 1:  # a text that fails must fail only its own request
                for job in jobs:
                    await self._do([pair for pair in batch if pair[0] is job])
            elif not jobs[0].answer.done():
                jobs[0].answer.set_exception(error)
        else:
            for (job, _), each in zip(batch, found, strict=True):
                job.found.append(each)
