from cohpipe.analysis.foci import count_foci, most_frequent, pronoun_share


def test_foci_are_counted_whatever_their_case_and_spacing():
    counts = count_foci("It it his\ndog cat", [(0, 2), (3, 5), (14, 17), (6, 13), (-1, -1)])
    assert most_frequent(counts, 3) == [("it", 2, 0.5), ("cat", 1, 0.25), ("his dog", 1, 0.25)]
    assert pronoun_share(counts) == 0.5
