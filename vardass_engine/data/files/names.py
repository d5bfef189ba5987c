"""What the usual names of columns and arrays mean."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

# Best first: of several label-like columns, the earliest here is the label.
LABELS = (
    *("label", "labels", "class", "classes", "class label", "true label", "ground truth"),
    *("y true", "y", "target", "targets", "category", "gnd", "gt", "cell type", "celltype"),
    *("outcome", "diagnosis", "species", "digit", "klasse", "classe", "clase", "etiqueta"),
)
DOMAINS = ("domain", "domains", "domain id", "domain label", "domain name", "dataset", "source")
IDS = (
    *("id", "ids", "uid", "uuid", "sample", "barcode", "obs names", "filename", "file name"),
    *("filenames", "file", "files", "path", "paths", "image", "name", "names", "key"),
)
ROW_NUMBERS = (
    *("index", "idx", "indices", "row", "row number", "row index", "row no", "rownames", "rowid"),
    *("sample index", "sample number", "sample no", "#", "level 0", "index level 0"),
)
# Numbers that describe where a row came from or what a model made of it.
BOOKKEEPING = (
    *("split", "fold", "batch", "group", "site", "center", "centre", "hospital", "slide", "env"),
    *("environment", "patient", "subject", "participant", "session", "seed", "date", "timestamp"),
    *("cluster", "stratum", "pred", "preds", "prediction", "predicted", "y pred", "is train"),
    *("is test", "is source", "is target"),
)
FEATURES = (
    *("x", "features", "feature", "feats", "feat", "fts", "fea", "feas", "data", "embedding"),
    *("embeddings", "emb", "vector", "vectors", "tensors", "images", "inputs"),
)
# `userid` is an id, but `acid` is not.
_ID = re.compile(r"( |user|item|patient|subject|sample|image|img|cell|case|record|doc)ids?$")
ATTACHED = "<attached>"  # starts the meaning of a column that came with the labels
SIDES = {
    **dict.fromkeys(("source", "src", "s", "sou", "train", "training"), "source"),
    **dict.fromkeys(("target", "tar", "tgt", "trg", "t", "test", "testing"), "target"),
}


def tidy(text: str) -> str:
    """One spelling for text that differs only in spacing or in how Unicode composes it."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


@lru_cache(maxsize=65536)
def key(name: str) -> str:
    """A name as lower-case words: `SampleID`, `sample_id` and `Sample ID` give `sample id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name))
    return " ".join(re.findall(r"[^\W_]+|#", fold(spaced)))


def find(wanted: str, names: Collection[str]) -> str | None:
    """The name that `wanted` means, preferring the closest spelling."""
    if wanted in names:
        return wanted
    for spelling in (fold, key):
        for name in names:
            if spelling(name) == spelling(wanted):
                return name
    return None


def names_label(name_key: str) -> bool:
    words = set(name_key.split())
    return name_key in LABELS or bool(words & {"label", "labels", "class", "category"})


def names_id(name_key: str) -> bool:
    return name_key in IDS or bool(_ID.search(name_key))


def may_name_id(name_key: str) -> bool:
    """Names such as `patient_no`, which fit measurements too, so that the values must agree."""
    return name_key.rpartition(" ")[2] in ("no", "nr", "num", "number", "idx", "index", "code")


def names_row_number(name_key: str) -> bool:
    return name_key in ROW_NUMBERS or name_key.startswith("unnamed")


def is_usual(name: str) -> bool:
    name_key = key(name)
    return name_key in (*LABELS, *DOMAINS, *ROW_NUMBERS) or names_id(name_key)


def listing(names: Sequence[str], limit: int = 6) -> str:
    shown = ", ".join(repr(str(name)) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
