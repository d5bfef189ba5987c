"""What an array's name says: whose it is, and whether it holds features, labels or domains."""

import re

from vardass_engine.data.files import names
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.errors import ChoiceNeededError

_ROLE_WORDS = {
    *names.FEATURES,
    *("y", "label", "labels", "class", "classes", "gnd", "targets", "id", "ids"),
}
_SPLITS = ("train", "training", "test", "testing", "val", "valid", "validation")


def choose_features(file: str, candidates: list[str], wanted: str | None) -> str:
    if wanted and (chosen := names.find(wanted, candidates)):
        return chosen
    usual = [name for name in candidates if _is_named_features(name)]
    if not wanted and (len(candidates) == 1 or len(usual) == 1):
        return (usual or candidates)[0]
    problem = f"has no matrix {wanted!r}" if wanted else "has several matrices"
    raise ChoiceNeededError(
        f"{file} {problem}. Choose the features from {names.listing(candidates, 12)}.",
        "array",
        candidates,
    )


def _is_named_features(name: str) -> bool:
    owner, meaning = parse_name(name.rpartition("/")[2])
    return meaning in names.FEATURES and owner.partition(" ")[0] in ("", "source", "target")


def is_essential(name: str, options: ReadOptions) -> bool:
    """Whether the array is named or chosen as the features, the labels or the domains."""
    meaning = parse_name(name)[1]
    usual = (*names.FEATURES, *names.LABELS, *names.DOMAINS)
    return (meaning in usual and meaning != "classes") or name in (
        options.array,
        options.label_column,
    )


def parse_name(name: str) -> tuple[str, str]:
    """Whose array it is, and what of theirs: `Y_src` and `ys` give ("source", "y")."""
    words = re.sub(r"\b([xy])(s|t|src|tar|tgt|train|test)\b", r"\1 \2", names.key(name)).split()
    splits = [word for word in words if word in _SPLITS]
    sides = [word for word in words if word in names.SIDES]
    if splits and len(words) > 2 and (others := [word for word in sides if word not in splits]):
        rest = [word for word in words if word not in (splits[0], others[0])]
        return f"{names.SIDES[others[0]]} {splits[0]}", " ".join(rest)  # as in `Xs_train`
    if sides and words != ["t"]:
        words.remove(sides[0])
        return names.SIDES[sides[0]], " ".join(words) or sides[0]
    role = [word for word in words if word in _ROLE_WORDS]
    return " ".join(word for word in words if word not in role), " ".join(role or words)


def alias(name: str) -> str:
    owner, meaning = parse_name(name)
    is_role = meaning in (*names.LABELS, "id", "ids") and "pred" not in owner
    return meaning if is_role or owner.startswith(("source", "target")) else names.key(name)
