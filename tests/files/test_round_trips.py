"""Whatever is written is read back exactly."""

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from vardass_engine.data.files.labels import canonical

repeatable = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
SHAPES = array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=12)
MATRICES = arrays(float, SHAPES, elements=st.floats(-1e30, 1e30))
LABELS = st.from_regex(r"[bcdé猫][bcé,;\"|]{1,4}( [bc]{1,3})?", fullmatch=True)


def frame_of(x, labels):
    return pd.DataFrame(x).add_prefix("f").assign(label=labels)


@repeatable
@given(
    x=MATRICES,
    classes=st.lists(LABELS, min_size=1, max_size=3),
    dialect=st.sampled_from([(",", "point"), ("\t", "point"), (";", "point"), (";", "comma")]),
    index=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_delimited_text(load, x, classes, dialect, index, newline):
    labels, (separator, mark) = np.resize(classes, len(x)), dialect
    text = frame_of(x, labels).to_csv(
        sep=separator, decimal="," if mark == "comma" else ".", index=index, lineterminator=newline
    )
    source = load(text, decimal=mark).source
    np.testing.assert_array_equal(source.features, x)
    assert source.labels.tolist() == labels.tolist()


@repeatable
@given(x=arrays(st.sampled_from(["u1", "i2", "i8", "f2", "f4"]), SHAPES).map(np.nan_to_num))
def test_arrays_keep_their_type_and_values(load, npz, x):
    source = load(npz(X=x, y=np.arange(len(x)) % 2)).source
    np.testing.assert_array_equal(source.features, x, strict=True)


@repeatable
@given(x=MATRICES, data=st.data())
def test_column_order_is_irrelevant(load, x, data):
    frame = frame_of(x, np.arange(len(x)) % 2)
    order = data.draw(st.permutations(list(frame)))
    np.testing.assert_array_equal(load(frame, frame[order]).target.features, x)


@repeatable
@given(number=st.integers(-(10**9), 10**9))
def test_a_number_is_one_class_however_it_is_written(number):
    spellings = [number, float(number), f" {number}.00 ", f"{number:.18e}", f"{number},0"]
    assert set(map(canonical, spellings)) == {str(number)}
