"""The links that an explanation shows, from the states that the ready scorer has read."""

import numpy as np
import torch

from cohpipe.features import foci, pooling
from cohpipe.ready.models.evidence import COMPARED_CHANNELS, Evidence
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose

PHRASE_WORDS = 3  # in half a focus, at most


def link_record(prose: Prose, evidence: Evidence) -> Record:
    """Those fields of the `pool` step that links are made of, with no second pass of the encoder.

    A heading or a copy was not read, so it takes the vector of the sentence after it.
    """
    passage, count = evidence.passage, len(prose.sentences)
    states = torch.from_numpy(evidence.states[:, :COMPARED_CHANNELS]).float()
    owners = [line.sentence for line in passage.lines]
    ends = np.cumsum([0, *map(len, evidence.offsets)])
    first = np.searchsorted(owners, np.arange(count)).clip(max=len(owners) - 1)
    after = np.searchsorted(owners, np.array(owners)[first], "right")
    sentences = pooling.means(states, np.c_[ends[first], ends[after]])
    mentions = [each for each in evidence.entities.mentions if each.words <= PHRASE_WORDS]
    ranges = evidence.subwords([each.line for each in mentions], [each.span for each in mentions])
    candidates = pooling.means(states, ranges + np.array([0, 1]))
    holders = np.array([owners[each.line] for each in mentions], np.int64)
    winners = foci.choose_foci(candidates, holders, sentences)
    vectors, cosines = foci.focus_vectors(candidates, sentences, winners)
    spans = [
        passage.in_source(prose, mentions[at].line, mentions[at].span)
        if at < len(mentions)
        else prose.split.sentences[at - len(mentions)]
        for at in winners.ravel().tolist()
    ]
    bare = np.bincount(holders, minlength=count) == 0
    return {
        "sentences": sentences.half().numpy(),
        "foci": vectors.half().numpy(),
        "focus_spans": np.array(spans, np.int32).reshape(-1, 4),
        "focus_cosines": cosines.numpy(),
        "carried": bare[:-1] | bare[1:],
    }
