import csv
import io
import re

from markupsafe import Markup

from cohpipe.reports.plots import bar_plot
from cohpipe.reports.tables import Table, figure, p_value, span


def test_a_csv_leaves_an_undefined_figure_empty_and_quotes_only_users_text():
    cells = [figure(None), span(None), p_value(None), figure(-0.1), figure(-0.1, 0.02), "-1+1"]
    text = Table(["name", *"abcdef"], [["-", *cells]]).render("csv")
    row = list(csv.reader(io.StringIO(text)))[1]
    assert row == ["'-", "", "", "", "-0.100", "−0.100 (0.020)", "'-1+1"]


def test_markdown_leaves_no_markup_live():
    name = "&amp; ~~a~~ $x$ *b* <i> [c](d) | https://a.example www.a.example"
    text = Table(["run"], [[name]], "# a\n> b").render("markdown")
    assert text.splitlines()[0] == r"\# a > b"
    assert text.splitlines()[-1] == (
        r"| \&amp; \~\~a\~\~ \$x\$ \*b\* \<i> \[c](d) \| https\://a.example www\.a.example |"
    )


def test_no_control_character_reaches_a_page_raw_or_as_a_reference():
    controls = "".join(map(chr, [*range(9), 11, 12, *range(14, 32), *range(127, 160), 0x202E]))
    for title in (controls, Markup(controls)):
        page = bar_plot(["a"], [1], title=title, x_label="\x1b[2J", y_label="")
        assert not set(controls) & set(page)
        assert not re.search(r"&#\d+;", page)
        assert "␛[2J" in page
