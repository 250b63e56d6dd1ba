"""Small trees in the exact layouts of the licensed corpora.

Each writer takes distinct texts in order, deals the labels in turn, and returns the folder.
"""

import csv
import io
import tarfile
from xml.sax.saxutils import escape

DOMAINS = ("Clinton", "Enron", "Yahoo", "Yelp")
LEVELS = ("low", "medium", "high")
ASAP_RANGES = dict(
    enumerate([(2, 12), (1, 6), (0, 3), (0, 3), (0, 4), (0, 4), (0, 30), (0, 60)], 1)
)


def distinct_texts(count):
    things = ("garden", "harbour", "school", "market", "bridge", "library", "station")
    return [
        f"The {things[n % 7]} opened on day {n}. Many people came to the {things[n % 7]}. "
        f"Later they walked to the {things[(n + 1 + n // 7) % 7]}."
        for n in range(count)
    ]


def write_csv(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **options).writerows(rows)
    return path


def write_tar(path, members, mode="w:gz"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def _deal(texts, sizes):
    assert len(texts) >= sum(sizes), f"this layout needs {sum(sizes)} texts"
    numbered = iter(enumerate(texts))
    return iter([[next(numbered) for _ in range(size)] for size in sizes])


def write_gcdc(folder, texts, per_file=None, *, domains=DOMAINS, nested=False):
    """`per_file` is a count, or a pair of counts for train and test; by default, equal shares."""
    per_file = per_file or len(texts) // (2 * len(domains))
    sizes = [per_file] * 2 if isinstance(per_file, int) else list(per_file)
    hands = _deal(texts, sizes * len(domains))
    for domain in domains:
        about = ["question_title", "question"] if domain == "Yahoo" else ["subject"]
        header = ["text_id", *about, "text", "ratingA1", "ratingA2", "ratingA3", "labelA"]
        header += [*(f"ratingM{n}" for n in range(1, 6)), "labelM"]
        for part in ("train", "test"):
            rows = [header]
            for row, (n, text) in enumerate(next(hands)):
                expert, crowd = row % 3 + 1, (row + 1) % 3 + 1
                id_ = f"-y{n}" if domain == "Yelp" else f"{domain[0]}{n:04d}"
                ratings = [expert, expert, 2, expert, *[crowd] * 6]
                rows.append([id_, *["About it"] * len(about), text, *ratings])
            write_csv((folder / domain if nested else folder) / f"{domain}_{part}.csv", rows)
    return folder


def write_toefl(folder, texts, per_prompt=None, *, prompts=tuple(f"P{n}" for n in range(1, 9))):
    base = folder / "ETS_Corpus_of_Non-Native_Written_English" / "data" / "text"
    hands = _deal(texts, [per_prompt or len(texts) // len(prompts)] * len(prompts))
    rows = []
    for prompt in prompts:
        for row, (n, text) in enumerate(next(hands)):
            name = f"{1000 + n}.txt"
            rows.append(
                [name, f"P{str(prompt).lstrip('P')}", ("DEU", "KOR")[n % 2], LEVELS[row % 3]]
            )
            for kind, content in (("original", text), ("tokenized", text.replace(".", " ."))):
                (base / "responses" / kind).mkdir(parents=True, exist_ok=True)
                (base / "responses" / kind / name).write_text(content, encoding="utf-8")
    write_csv(base / "index.csv", [["Filename", "Prompt", "Language", "Score Level"], *rows])
    write_csv(base / "index-training.csv", [row for n, row in enumerate(rows) if n % 5 > 1])
    write_csv(base / "index-dev.csv", rows[::5])
    write_csv(base / "index-test.csv", [[*row[:2], row[3]] for row in rows[1::5]])
    return folder


def write_nyt(folder, texts, per_list=None, *, packed=None):
    """`per_list` is the count of each class in (train, dev, test); by default 60/20/20.

    January is an archive and February is unpacked, unless `packed` chooses for both.
    """
    held = max(1, len(texts) // 10)
    per_list = per_list or (len(texts) // 2 - 2 * held, held, held)
    hands = _deal(texts, [size for size in per_list for _ in range(2)])
    folder.mkdir(parents=True, exist_ok=True)
    months = {"01": {}, "02": {}}
    for part in ("trn", "dev", "tst"):
        for label in ("typical", "verygood"):
            lines = []
            for n, text in next(hands):
                month, day, number = f"{n % 2 + 1:02d}", f"{n % 28 + 1:02d}", 1076000 + n
                lines.append(f"1999_{month}_{day}_{number}.xml\n")
                months[month][f"{month}/{day}/{number}.xml"] = _nitf(text)
            (folder / f"{label}_{part}.list").write_text("".join(lines))
    year = folder / "data" / "1999"
    for month, members in months.items():
        if month == "01" if packed is None else packed:
            write_tar(year / f"{month}.tgz", members)
            continue
        for name, content in members.items():
            (year / name).parent.mkdir(parents=True, exist_ok=True)
            (year / name).write_bytes(content)
    return folder


def _nitf(text):
    paragraphs = [f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n")]
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE nitf SYSTEM "nitf-3-3.dtd">\n'
        "<nitf><head><title>A title</title></head><body><body.head/><body.content>"
        f'<block class="lead_paragraph">{paragraphs[0]}</block>'
        f'<block class="full_text">{"".join(paragraphs)}</block>'
        "</body.content></body></nitf>"
    ).encode()


def write_asap(folder, texts, per_set=None, *, sets=tuple(ASAP_RANGES)):
    hands = _deal(texts, [per_set or len(texts) // len(sets)] * len(sets))
    lines = ["essay_id\tessay_set\tessay\trater1_domain1\trater2_domain1\trater3_domain1"]
    lines[0] += "\tdomain1_score"
    for essay_set in map(int, sets):
        low, high = ASAP_RANGES[essay_set]
        for row, (n, text) in enumerate(next(hands)):
            score = low + round((high - low) * (row % 4) / 3)
            summed = essay_set in (1, 7, 8)
            first, second = (score // 2, score - score // 2) if summed else (score, score)
            essay = " ".join(text.split()).replace('"', '""')
            lines.append(f'{n + 1}\t{essay_set}\t"{essay}"\t{first}\t{second}\t\t{score}')
    folder.mkdir(parents=True, exist_ok=True)
    content = "".join(f"{line}\r\n" for line in lines).encode("cp1252", "replace")
    (folder / "training_set_rel3.tsv").write_bytes(content)
    return folder
