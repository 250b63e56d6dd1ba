"""What chat logs, survey tools, quizzes and R write."""

import json

import pandas as pd
import pytest

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import corpus_from_memory
from cohpipe.errors import CohpipeError
from cohpipe.scale import Scale

ONE, TWO = "The bus came late, so we walked.", "It rained all day and we stayed in."
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Write about a day."},
    {"role": "assistant", "content": ONE},
    {"role": "user", "content": "Again."},
    {"role": "assistant", "content": TWO},
]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def texts(corpus):
    return [d.text for d in corpus.documents]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": CHAT, "prompt": "A long prompt. " * 50},
        CHAT,
        {"messages": [{"role": None}, *CHAT]},
        {"messages": [*CHAT, {"role": "assistant", "content": None, "tool_calls": []}]},
        {"conversations": [{"from": "human", "value": "Go."}, {"from": "gpt", "value": TWO}]},
        {
            "contents": [
                {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": TWO}]}
            ]
        },
        {"response": {"choices": [{"index": 0, "message": CHAT[-1]}]}},
        {"messages": [{"role": "assistant", "content": [{"type": "image"}, {"text": TWO}]}]},
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_a_chat_is_its_last_assistant_message(read, record, count):
    assert texts(read(lines(*[record] * count), "a.jsonl")) == [TWO] * count
    assert texts(corpus_from_memory([record] * count, CorpusSpec())) == [TWO] * count


def test_chats_are_read_from_parquet_and_from_json_in_a_cell(read):
    assert texts(read(pd.DataFrame({"messages": [CHAT]}).to_parquet(), "a.parquet")) == [TWO]
    assert texts(read(pd.DataFrame({"messages": [json.dumps(CHAT)]}).to_csv())) == [TWO]


@pytest.mark.parametrize(
    ("message", "text"),
    [("user", "Again."), ("assistant:1", ONE), ("1", "Be brief."), ("-3", ONE), ("user:3", "")],
)
def test_a_flag_chooses_another_message(read, message, text):
    corpus = read(lines({"messages": CHAT}), "a.jsonl", message=message, for_scoring=True)
    assert texts(corpus) == [text]


def test_a_chat_without_an_answer_keeps_its_row(read):
    corpus = read(lines({"messages": CHAT[:2]}, {"messages": CHAT}), "a.jsonl")
    assert [d.unread for d in corpus.documents] == ["the chat has no assistant message", ""]


def test_a_message_that_cannot_be_meant_is_refused(read):
    with pytest.raises(CohpipeError, match="--message cannot be"):
        read(lines({"messages": CHAT}), "a.jsonl", message="0")
    with pytest.raises(CohpipeError, match="holds no chats"):
        read("text\nOne.\n", message="user")


ROWS = f'2024-05-01,R_1,"{ONE}",2\n2024-05-02,R_2,{TWO},4\n'
WORDING = "StartDate,ResponseId,Q4,Score\nStart Date,Response ID,Tell us about a day.,Score\n"
CODES = ",".join(['"{""ImportId"":""x""}"'] * 4) + "\n"
EXPORTS = {
    "qualtrics.csv": WORDING + CODES + ROWS,
    "qualtrics-two-rows.csv": WORDING + ROWS,
    "qualtrics-scoring.csv": WORDING.replace("Q4,Score", "Q4,SC0").replace("day.", "day")
    + CODES
    + ROWS,
    "surveymonkey.csv": "Date,Who,Tell us about a day.,Score\n,,Open-Ended Response,Response\n"
    + ROWS,
    "question.csv": "Timestamp,Who,Tell us about a day.,Total score\n" + ROWS,
    "titled.csv": "Spring survey\nExported,today\nWhen,Who,Tell us about a day.,Total score\n"
    + ROWS,
    "r-trailing-tabs.tsv": f"essay\tscore\t\n1\t{ONE}\t2\t\n2\t{TWO}\t4\t\n",
    "line-break.csv": f'name,"7: Tell us\nabout a day.",4.0,score\nA,"{ONE}",2,2\nB,{TWO},4,4\n',
    "marks.csv": f'text,score\n"{ONE}",2 / 5\n{TWO},4/5\n',
    "r.tsv": f'"essay"\t"score"\n"1"\t"{ONE}"\t2\n"2"\t"{TWO}"\t4\n',
    "r-unquoted.tsv": f"essay\tscore\n1\t{ONE}\t2\n2\t{TWO}\t4\n",
    "r-spaces.csv": f'"essay" "score"\n"1" "{ONE}" 2\n"2" "{TWO}" 4\n',
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_give_their_answers_and_scores(read, name):
    assert [(d.text, d.label) for d in read(EXPORTS[name], name).documents] == [(ONE, 2), (TWO, 4)]


def test_rs_row_names_are_ids_and_its_escaped_quotes_are_text(read):
    corpus = read('"essay"\t"score"\n"ana"\t"She said \\"no\\" twice."\t2\n', "r.tsv")
    assert [(d.id, d.text) for d in corpus.documents] == [("ana", 'She said "no" twice.')]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("text,score", "{},{},3"),
        ("text;score", "{};{};3,5"),
        ('"text","score"', '{},"{}",3'),
        ("text\tscore", "{}\t{}\t3"),
        ("text", "{}\t{}"),
        ('"text"', '"{}" "{}"'),
        ('"text"\t"note"', '"{}"\t"{}"\t""'),
    ],
)
def test_row_names_are_found_whatever_rs_separator_and_quoting(read, header, row):
    rows = [("4", "Bees hum."), ("Bo Holt", "Ants march.")]
    corpus = read("\n".join([header, *(row.format(*each) for each in rows), ""]))
    assert [(d.id, d.text) for d in corpus.documents] == rows


@pytest.mark.parametrize("form", ['"Essays"\n"id","text"\n"7","{}"\n', "Essays\nid\ttext\n7\t{}\n"])
def test_a_title_is_not_taken_for_a_header_above_row_names(read, form):
    assert [(d.id, d.text) for d in read(form.format(ONE)).documents] == [("7", ONE)]


@pytest.mark.parametrize(
    "content",
    [
        "id,text,score\n1,One is here.,3,5\n2,Two is here.,2,5\n",
        "score,text\n3,5,One is here.\n2,5,Two is here.\n",
        "text,score\nYes, one is here.,3\nNo, two are.,2\n",
    ],
)
def test_a_stray_comma_in_every_row_is_not_taken_for_row_names(read, content):
    with pytest.raises(CohpipeError, match=r"row 2 has . cells.* add a first cell, id"):
        read(content)


def marked(*marks):
    return "text;score;form\n" + "".join(f"Text {n}.;{x};{n // 2}\n" for n, x in enumerate(marks))


@pytest.mark.parametrize(
    ("marks", "labels", "scale"),
    [
        (("2 / 5", "3 / 5", ""), [2, 3, None], Scale(2, 5, 1)),
        (("1,5/6", "3 out of 6", "2"), [1.5, 3, 2], Scale(1.5, 6, 0.5)),
        (("71%", "80 %"), [71, 80], Scale(71, 100, 1)),
        (("1 point", "3 pts"), [1, 3], Scale(1, 3, 1)),
    ],
)
def test_marks_are_numbers_on_a_scale_up_to_their_top(read, marks, labels, scale):
    corpus = read(marked(*marks))
    assert ([d.label for d in corpus.documents], corpus.scales) == (labels, {"all": scale})


def test_marks_out_of_different_tops_need_groups(read):
    content = marked("2/5", "3/5", "7/10", "8/10")
    with pytest.raises(CohpipeError, match=r"row 4.*out of 10.*--group-column"):
        read(content)
    assert read(content, group_column="form").scales == {"0": Scale(2, 5, 1), "1": Scale(7, 10, 1)}
    assert len(read(content, task="classification").classes) == 4


def test_marks_that_a_spreadsheet_made_dates_are_refused(read):
    with pytest.raises(CohpipeError, match=r"row 2.*is a date"):
        read(marked("3-May", "4-May"))
