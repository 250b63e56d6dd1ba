"""Before 3.11.5, as in Debian 12, Python matches `(?:ab)*+` wrongly. `(?>(?:ab)*)` is safe."""

import importlib
import pkgutil
import re
from re import _constants, _parser

import cohpipe

ONE_CHARACTER = (_constants.LITERAL, _constants.NOT_LITERAL, _constants.ANY, _constants.IN)


def possesses_a_group(node):
    if not isinstance(node, _parser.SubPattern | list | tuple) or not len(node):
        return False
    if node[0] is _constants.POSSESSIVE_REPEAT:
        repeated = node[1][2]
        return len(repeated) > 1 or repeated[0][0] not in ONE_CHARACTER
    return any(map(possesses_a_group, node))


def test_no_pattern_repeats_a_group_possessively():
    def unsafe(pattern):
        return possesses_a_group(_parser.parse(pattern.pattern, pattern.flags))

    assert [unsafe(re.compile(p)) for p in ("x(?:ab)*+", "x(?>(?:ab)*)[cd]++")] == [True, False]
    names = [each.name for each in pkgutil.walk_packages(cohpipe.__path__, "cohpipe.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    patterns = {p for each in modules for p in vars(each).values() if isinstance(p, re.Pattern)}
    assert len(patterns) > 100
    assert [each.pattern for each in patterns if unsafe(each)] == []
