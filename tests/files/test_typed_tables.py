"""A table as people save or type it gives the clean table's result, or names the cause."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from vardass_engine.errors import ChoiceNeededError, InputError


def under_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


def in_mass(text, pattern):
    return re.sub(r"(?m)^(s\d+,[^,]+,)([^,]+)", lambda m: m[1] + pattern.format(m[2]), text)


SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "all quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "header case": lambda text: text.replace("label", "LABEL").replace("width", "Width"),
    "empty rows": lambda text: "\n" + text.replace("s20", "\n,,,,,\ns20") + "\n,,,,,\n",
    "title": lambda text: "Trial 7, May\n\n" + text,
    "padded title": lambda text: "Trial 7,,,,,\n,,,,,\n" + text,
    "comments": lambda text: "# from the lab\n" + text.replace("s20", "# second day\ns20"),
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "units row": lambda text: under_header(text, ",cm,kg,deg,K,"),
    "dashes for units": lambda text: under_header(text, "-,-,-,-,-,-"),
    "units in cells": lambda text: in_mass(text, "{} kg"),
    "printed tensors": lambda text: in_mass(text, "tensor({})"),
    "minus sign": lambda text: text.replace("-", "−"),
    "decomposed accents": lambda text: text.replace("é", "e\u0301"),
    "total row": lambda text: text + "Total,1,2,3,4,\n",
    "footnote": lambda text: text + "\nSource: our lab\n",
    "header again": lambda text: text.replace("s20", text.partition("\n")[0] + "\ns20"),
}


@pytest.fixture
def clean(rows):
    return rows.frame(label=rows.words).set_axis(rows.ids).to_csv(index_label="id")


@pytest.mark.parametrize("way", SAVED_AS)
def test_same_result_as_the_clean_table(way, clean, rows, load):
    messy = SAVED_AS[way](clean)
    for domain in (load(messy).source, load(clean, messy).target):
        rows.check(domain, rows.words)
        assert domain.ids.tolist() == rows.ids.tolist()


def test_r_tables(rows, load):
    lines = [
        f'"{row + 1}" {" ".join(map(str, rows.x[row]))} "{rows.words[row]}"' for row in range(40)
    ]
    table = "\n".join(['"V1" "V2" "V3" "V4" "Species"', *lines])
    rows.check(load(table, suffix="txt").source, rows.words)
    csv = rows.frame(Species=rows.words).set_axis([str(n + 1) for n in range(40)]).to_csv(quoting=2)
    rows.check(load(csv).source, rows.words)


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"fmt": "%16.7e", "delimiter": ""},
        {"delimiter": ",", "header": "a,b,c,d,label"},
        {"header": "a b c d label"},
        {"header": "ResNet features"},
        {"header": "ResNet features, then the class, saved in May"},
    ],
)
def test_savetxt_and_matlab_ascii(style, rows, load, tmp_path):
    np.savetxt(tmp_path / "a.txt", np.c_[rows.x, rows.y], **style)
    rows.check(load(tmp_path / "a.txt").source, rows.y)


@pytest.mark.parametrize("first", [0, 1])
def test_numbered_header_is_not_a_row(first, rows, load):
    rows.check(load(pd.DataFrame(rows.x, columns=range(first, first + 4))).source, None)


@pytest.mark.parametrize(
    "write",
    [
        lambda row: str(row.tolist()),
        lambda row: str(tuple(row.tolist())),
        lambda row: str(list(row)),
        lambda row: np.array2string(row, max_line_width=20),
        lambda row: f"tensor({row.tolist()}, device='cuda:0')",
    ],
)
def test_vectors_written_as_text(write, rows, load):
    frame = pd.DataFrame({"label": rows.y, "emb": list(map(write, rows.x))})
    rows.check(load(frame).source, rows.y)


def test_vectors_cut_short_or_of_another_length(load):
    with pytest.raises(InputError, match=r"'emb'.*cut short"):
        load("emb,label\n[0.1 0.2 ... 0.3 0.4],a\n[0.1 0.2 ... 0.3 0.5],b\n")
    with pytest.raises(InputError, match=r"row 3.* 1 value where others have 2"):
        load('{"v": [1, 2]}\n{"v": [3, 4]}\n{"v": [5]}\n', suffix="jsonl")


def test_json_lines_with_comments_and_numbers_in_quotes(rows, load):
    lines = [
        json.dumps({"vector": list(map(str, x)), "meta": {"label": str(y)}})
        for x, y in zip(rows.x.tolist(), rows.y, strict=True)
    ]
    rows.check(load("\r\n\r\n".join(["// an export", *lines]), suffix="jsonl").source, rows.y)


def test_bad_entry_in_a_vector(load):
    with pytest.raises(ChoiceNeededError, match="row 1, column 2"):
        load('{"v": [1, "n/a", 3]}\n{"v": [4, 5, 6]}\n', suffix="jsonl")


def test_closing_remarks_may_be_left_out(load):
    source = load("a,b,label,remark\n1.5,2.5,x,odd\n3.5,4.5,y\n5.5,6.5,x\n").source
    assert source.features.tolist() == [[1.5, 2.5], [3.5, 4.5], [5.5, 6.5]]
    assert source.metadata["remark"].tolist() == ["odd", "", ""]


def test_a_mean_row_goes_but_a_class_called_average_stays(rows, load):
    labels = [*rows.words[:-1], "average"]
    rows.check(load(rows.frame(label=labels)).source, labels)
    text = rows.frame(label=rows.words).to_csv(index=False)
    means = ",".join(map(str, rows.x.mean(axis=0).round(3)))
    rows.check(load(f"{text}{means},Average\n").source, rows.words)


def test_a_row_that_adds_up_by_chance_stays(load):
    text = "a,b,c,label\n1,0,0,x\n0,1,0,y\n0,0,1,x\n0,0,0,y\n1,1,0,x\n"
    assert len(load(text).source) == 5


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), ("\t", ",")])
def test_a_mark_that_could_be_either_is_asked_about(separator, mark, load):
    text = "a|b\n1_200|3\n2_400|4\n".replace("|", separator).replace("_", mark)
    with pytest.raises(ChoiceNeededError, match=f"'1{mark}200'") as refusal:
        load(text)
    read = {load(text, decimal=choice).source.features[0, 0] for choice in refusal.value.choices}
    assert read == {1.2, 1200}


def test_thousands_marks(load):
    assert load("a;b\n1.200,5;3\n2.400;4\n").source.features[:, 0].tolist() == [1200.5, 2400]


@pytest.mark.parametrize("cell", ["", "n/a", "#DIV/0!", "about 3", "inf", "NaN"])
@pytest.mark.parametrize("row", [0, 90])
def test_bad_cell_is_named_then_dropped_or_filled(cell, row, load):
    x = np.random.default_rng(0).normal(size=(100, 2))
    frame = pd.DataFrame(x, columns=["a", "b"], dtype=object).assign(label=np.arange(100) % 2)
    frame.loc[row, "b"] = cell
    with pytest.raises(ChoiceNeededError, match=f"row {row + 2}, column 'b'") as refusal:
        load(frame)
    assert (refusal.value.option, refusal.value.choices) == ("bad_cells", ("drop", "fill"))
    others = np.delete(x, row, axis=0)
    dropped = load(frame, bad_cells="drop").source
    np.testing.assert_array_equal(dropped.features, others)
    assert dropped.labels.tolist() == frame["label"].drop(row).astype(str).tolist()
    filled = load(frame, bad_cells="fill").source.features
    assert filled[row] == pytest.approx([x[row, 0], others[:, 1].mean()])


def test_a_cell_in_another_unit_is_bad(load):
    with pytest.raises(ChoiceNeededError, match=r"row 4, column 'a' holds '700.5 g'"):
        load("a,b\n1.5 kg,1.5\n2.5 kg,2.5\n700.5 g,3.5\n")


def test_row_numbers_count_titles_and_empty_rows(load, tmp_path):
    with pytest.raises(ChoiceNeededError, match="row 6, column 'b' is blank"):
        load("Trial\n\na,b,c\n1.5,2.5,1.5\n\n3.5,,1.5\n4.5,1.5,1.5\n")
    pd.DataFrame({"a": [1.5, 2.5], "b": [1.5, "?"]}).to_excel(tmp_path / "a.xlsx", startrow=2)
    with pytest.raises(ChoiceNeededError, match="row 5, column 'b'"):
        load(tmp_path / "a.xlsx")


def test_huge_values_are_not_bad_cells(load, npy):
    x = np.array([[3e38, 1.5], [-3e38, 2.5]], np.float32)
    np.testing.assert_array_equal(load(npy("a", x)).source.features, x)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,label\n", "no data rows"),
        ("\n \n", "is empty"),
        ("a,b,label\n1.5,2.5,x\n", "only 1 row"),
        ("a,b,label\n1.5,2.5,x\n3.5,4.5,y\n5.5,6", "row 4 has 2 cells.*truncated"),
        ("a,b,y\n1.5,2.5,1\n3.5,0\n5.5,6.5,1\n", "row 3 has 2 cells where the table has 3"),
        ("a,b\n1.5,2.5\n3.5,4,5\n5.5,6.5\n", "row 3 has 3 cells"),
        ("city,label\nRome,x\nOslo,y\n", "no numeric feature"),
    ],
)
def test_refusal_names_the_cause(text, cause, load):
    with pytest.raises(InputError, match=cause):
        load(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_asked_for(encoding, clean, rows, load, tmp_path):
    (tmp_path / "a.csv").write_text(clean, encoding)
    with pytest.raises(ChoiceNeededError, match="not utf-8") as refusal:
        load(tmp_path / "a.csv")
    assert encoding in refusal.value.choices
    rows.check(load(tmp_path / "a.csv", encoding=encoding).source, rows.words)


def test_options_are_checked(load, clean):
    with pytest.raises(InputError, match="refuse, drop, fill"):
        load(clean, bad_cells="skip")
    with pytest.raises(InputError, match="Unknown encoding"):
        load(clean, encoding="latin-99")
