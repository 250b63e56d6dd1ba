import numpy as np
from sklearn.metrics import confusion_matrix

from cohpipe.analysis.levels import Levels, confusion
from cohpipe.scale import Scale


def test_confusion_rounds_to_the_scale_and_keeps_unused_points():
    levels = Levels.of_scale(Scale(-1, 1, 0.5))
    found = confusion(np.array([-1, 0, 0, 1, np.nan]), np.array([-3, 0.2, 0.3, 0.6, 0]), levels)
    assert levels.names == ("-1", "-0.5", "0", "0.5", "1")
    assert (found == confusion_matrix([0, 2, 2, 4], [0, 2, 3, 3], labels=range(5))).all()


def test_a_long_scale_is_cut_into_bands():
    levels = Levels.of_scale(Scale(0, 60, 1))
    assert (levels.names[0], levels.names[-1]) == ("0 to 6", "56 to 60")
    assert levels.index(np.array([6, 7, 60, np.nan])).tolist() == [0, 1, 8, -1]
