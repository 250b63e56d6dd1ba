import numpy as np
import torch

from cohpipe.features.centering import forward_centres, segment_edges


def test_forward_centres_are_the_most_attended_words():
    attention = np.array([0.1, 0.9, 0.5, 0.3, 0.4, 0.2, 0.8, 0.7], dtype=np.float32)
    wordlike = np.array([1, 0, 1, 1, 1, 1, 0, 0], dtype=bool)
    centres = forward_centres(attention, wordlike, np.array([[0, 5], [5, 7], [7, 8]]))
    assert centres.tolist() == [[2, 4, 3], [5, 5, 5], [7, 7, 7]]


def test_segments_go_on_nest_and_start_anew():
    a, b, c = torch.eye(3)
    # The backward centres are a, a, a, a, b.
    centres = torch.stack(
        [torch.stack(row) for row in [(a, a, a), (a, a, a), (b, a, a), (a, b, b), (c, c, c)]]
    )
    edges = segment_edges(centres, torch.stack([a, a, a, a, b]), threshold=0.95)
    assert edges.tolist() == [
        [-1, -1],  # a root
        [0, -1],  # both centres agree, so the segment goes on
        [-1, 0],  # the preferred centre has moved: a child of sentence 0's segment
        [2, -1],  # which goes on
        [0, -1],  # no segment is about b: a second root, beside the first
    ]


def test_a_segment_goes_on_after_its_child_is_popped():
    angles = torch.tensor([0.0, 15, -8, -8, -8]).deg2rad()
    vectors = torch.stack([angles.cos(), angles.sin()], dim=1)
    edges = segment_edges(vectors[:, None].expand(5, 3, 2), vectors, threshold=0.95)
    assert edges.tolist() == [[-1, -1], [0, -1], [-1, 0], [1, -1], [3, -1]]
